package opencode

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// wired installs the plugin in a scratch OpenCode folder.
func wired(t *testing.T, site harness.Site, program string) plugin {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	_, err := Harness{}.Wire(site, program)
	must(t, err)
	p, err := installed(site)
	must(t, err)
	return p
}

func TestCheckNamesEachBrokenPart(t *testing.T) {
	for _, c := range []struct {
		name   string
		damage func(plugin) error
		want   tick.Reason
	}{
		{"nothing", func(plugin) error { return nil }, ""},
		{"an edited half", func(p plugin) error { return os.WriteFile(p.files()[0].path, nil, 0o600) }, pluginMissing},
		{"a deleted half", func(p plugin) error { return os.Remove(p.files()[1].path) }, pluginMissing},
		{"no listing", func(p plugin) error { return os.Remove(p.listing().Path) }, pluginMissing},
		{"bad settings", func(p plugin) error { return os.WriteFile(p.listing().Path, []byte("{"), 0o600) }, tick.Unreadable},
		{"no program", func(p plugin) error { return os.Remove(p.Program) }, tick.NoProgram},
	} {
		site, program := newSite(t), filepath.Join(t.TempDir(), "heartbeat")
		must(t, os.WriteFile(program, nil, 0o700))
		must(t, c.damage(wired(t, site, program)))
		var got tick.Reason
		for _, problem := range (Harness{}).Check(site) {
			got += problem.Reason
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestUnwireFindsThePluginFromAnotherEnvironment(t *testing.T) {
	site := newSite(t)
	p := wired(t, site, "/bin/sh")
	_, err := Harness{}.Wire(site, "/bin/sh")
	must(t, err)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	must(t, Harness{}.Unwire(site))
	if left, _ := os.ReadDir(filepath.Dir(p.Config)); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestBadSettingsAreRefusedBeforeAnythingIsInstalled(t *testing.T) {
	config := filepath.Join(t.TempDir(), name)
	t.Setenv("XDG_CONFIG_HOME", filepath.Dir(config))
	must(t, os.Mkdir(config, 0o700))
	must(t, os.WriteFile(filepath.Join(config, "tui.json"), []byte("{"), 0o600))
	_, err := Harness{}.Wire(newSite(t), "/bin/sh")
	if files, _ := os.ReadDir(config); err == nil || len(files) != 1 {
		t.Errorf("error %v, files %v", err, files)
	}
}

func TestAPathStaysTextInThePlugin(t *testing.T) {
	site := newSite(t)
	site.Dir = "/a \"b\"\n${c} `d` \\ \u2028 */"
	for _, file := range (plugin{site: site}).files() {
		_, literal, _ := strings.Cut(file.text, "const site = ")
		var got struct{ Dir string }
		must(t, json.NewDecoder(strings.NewReader(literal)).Decode(&got))
		if got.Dir != site.Dir {
			t.Errorf("%s has the folder %q", file.path, got.Dir)
		}
	}
}

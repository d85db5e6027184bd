package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

func TestCheckNamesWhatKeepsBeatsOut(t *testing.T) {
	for _, c := range []struct {
		file, text string // WORK stands for the agent's folder, and ROOT for the one above
		want       tick.Reason
	}{
		{"home/.gemini/settings.json", `{"hooksConfig": {"disabled": ["another"]} /* mine */}`, ""},
		{"home/.gemini/settings.json", `{"hooksConfig": {"disabled": ["heartbeat-brian"]}}`, hookfile.Disabled},
		{"home/.gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, hookfile.Disabled},
		{"home/.gemini/settings.json", `{"ui": {"dynamicWindowTitle": false}}`, noTitle},
		{"home/.gemini/settings.json", `{"ui": `, tick.Unreadable},
		{"home/.gemini/trustedFolders.json", `{"ROOT": "DO_NOT_TRUST"}`, hookfile.Disabled},
		{"home/.gemini/trustedFolders.json", `{"ROOT": "DO_NOT_TRUST", "WORK": "TRUST_FOLDER"}`, ""},
		{"work/.gemini/settings.json", `{}`, hookfile.Missing},
	} {
		s := rig.New(t)
		t.Setenv(homeVar, s.Home)
		site := harness.Site{Agent: "brian", Home: s.HeartbeatHome(), State: s.Mkdir("state"), Dir: s.Work}
		if _, err := (Harness{}).Wire(site, "/bin/sh"); err != nil {
			t.Fatal(err)
		}
		s.Write(filepath.Join(s.Root, c.file), strings.NewReplacer("ROOT", s.Root, "WORK", s.Work).Replace(c.text))
		if got := (Harness{}).Check(site); c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || got[0].Reason != c.want) {
			t.Errorf("%s: got %v, want %q", c.text, got, c.want)
		}
	}
}

func TestWireRefusesAPathThatWouldBeExpanded(t *testing.T) {
	site := harness.Site{Agent: "brian", Home: "/home/$me", State: t.TempDir(), Dir: t.TempDir()}
	_, err := Harness{}.Wire(site, "/bin/sh")
	if written, _ := os.ReadDir(site.Dir); err == nil || len(written) > 0 {
		t.Errorf("got %v, and wrote %v", err, written)
	}
}

func TestResumeIsNeverWider(t *testing.T) {
	const id = "33143a84-84f1-4f65-84ea-b8f8a9a2f460"
	owner := func(id string, a tick.Address) tick.Owner {
		return tick.Owner{Session: tick.Session{ID: id}, Address: a.With(tick.Address{keyProgram: "/bin/sh"})}
	}
	t.Setenv("CI", "true")
	for seen, want := range map[string]string{"": "plan", "default": "default", "yolo": "yolo"} {
		cmd, err := resume(owner(id, tick.Address{keyMode: seen}))
		if err != nil || !slices.Equal(cmd.Args[1:], []string{"--resume=" + id, "--approval-mode=" + want}) || slices.Contains(cmd.Env, "CI=true") {
			t.Errorf("mode %q: got %v, %v", seen, cmd, err)
		}
	}
	narrowed := process{args: []string{"-s", "--policy=strict.toml", "--model", "x"}}
	if _, err := resume(owner(id, narrowed.address())); err == nil || !strings.Contains(err.Error(), "--sandbox --policy") {
		t.Errorf("a sandboxed conversation: %v", err)
	}
	if cmd, err := resume(owner("latest", nil)); err == nil {
		t.Errorf("would run %v", cmd)
	}
}

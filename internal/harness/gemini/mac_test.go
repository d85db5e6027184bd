//go:build darwin || maclike

package gemini

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

// wired returns an agent in the folder Room, and a function that gives its one problem or "".
func wired(t *testing.T, s *rig.Sandbox) (site harness.Site, problem func() tick.Reason) {
	t.Helper()
	t.Setenv(homeVar, s.Home)
	site = harness.Site{Agent: "brian", Home: s.Mkdir("home/.heartbeat"), State: s.Mkdir("state"), Dir: s.Mkdir("Room")}
	if _, err := (Harness{}).Wire(site, "/bin/sh"); err != nil {
		t.Fatal(err)
	}
	return site, func() (reasons tick.Reason) {
		for _, p := range (Harness{}).Check(site) {
			reasons += p.Reason
		}
		return reasons
	}
}

func TestOnAMacTrustIsFoundUnderALowerCasePath(t *testing.T) {
	s := rig.New(t)
	site, problem := wired(t, s)
	s.WriteJSON(filepath.Join(s.Home, ".gemini", "trustedFolders.json"), map[string]string{strings.ToLower(site.Dir): "DO_NOT_TRUST"})
	if got := problem(); got != hookfile.Disabled {
		t.Errorf("got %q", got)
	}
}

func TestOnAMacASandboxThatShutsOutOurHomeIsNamed(t *testing.T) {
	s := rig.New(t)
	site, problem := wired(t, s)
	for _, c := range []struct {
		setting, variable string
		want              tick.Reason
	}{
		{`true`, "", sandboxed},
		{`"sandbox-exec"`, "", sandboxed},
		{`{"enabled": true, "allowedPaths": ["/opt"]}`, "", sandboxed},
		{`{"enabled": true, "allowedPaths": ["` + site.Home + `"]}`, "", ""},
		{`true`, "0", ""},
		{`false`, "true", sandboxed},
		{`false`, "", ""},
	} {
		s.Write(settingsIn(s.Home), `{"tools": {"sandbox": `+c.setting+`}}`)
		t.Setenv("GEMINI_SANDBOX", c.variable)
		if got := problem(); got != c.want {
			t.Errorf("%s with the variable %q: got %q, want %q", c.setting, c.variable, got, c.want)
		}
	}

	// A flag leaves no trace but in the process.
	s.Pane("bash", "-c", `cd "$0" && SANDBOX=sandbox-exec exec -a gemini bash -c 'read -r'`, site.Dir)
	s.Eventually("the process to be found", func() bool { return problem() == sandboxed })
}

package pane

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestAddressFromAnEnvironment(t *testing.T) {
	for _, c := range []struct {
		env  []string
		want tick.Address
	}{
		{nil, nil},
		{[]string{"TMUX=/run/a,b/default,0,1", "TMUX_PANE=%3"}, tick.Address{keySocket: "/run/a,b/default", keyPane: "%3"}},
		{[]string{"TMUX=/run/default,0,1"}, nil},
		{[]string{"TMUX=nonsense", "TMUX_PANE=%3"}, nil},
		{[]string{"TMUX=relative,0,1", "TMUX_PANE=%3", "PATH=.:"}, nil},
	} {
		if got := FromEnviron(c.env); !maps.Equal(got, c.want) {
			t.Errorf("%q gives %v, want %v", c.env, got, c.want)
		}
	}
}

func TestRouteNeedsNoTmuxOnTheServicesPath(t *testing.T) {
	s := rig.New(t)
	p := s.Pane("sh", "-c", "stty raw; exec sleep 1000")
	s.Eventually("the program to start", func() bool { return p.Format("#{pane_current_command}") == "sleep" })
	info, err := proc.Lookup(p.PID())
	if err != nil {
		t.Fatal(err)
	}
	owner := tick.Owner{Session: tick.Session{ID: "one", PID: info.PID, Started: info.Started}, Address: Of(info.PID)}
	check := func() tick.Presence {
		return Route(owner, func(wake.Screen) wake.Reading { return wake.Reading{Phase: wake.AtPrompt} }).Check(t.Context())
	}

	t.Setenv("PATH", s.Work)
	if got := check(); got.Activity != tick.Idle {
		t.Errorf("with the recorded tmux: %+v", got)
	}
	owner.Address[keyProgram] = filepath.Join(s.Work, "removed")
	if got := check(); got.Activity != tick.Unseen || got.Reason != tick.NoProgram {
		t.Errorf("with no tmux at all: %+v", got)
	}
	if _, err := Launch(harness.Site{}, owner.Address, s.Command("true")); err == nil {
		t.Error("a launch with no tmux did not fail")
	}
}

func TestLaunchKeepsArgumentsAndStartsOnlyOne(t *testing.T) {
	for name, state := range map[string]string{"short": "state", "too deep for a socket": strings.Repeat("deep/", 30)} {
		t.Run(name, func(t *testing.T) {
			s := rig.New(t)
			last := tick.Address{keyProgram: s.Tool("tmux")}
			site := harness.Site{Agent: "brian", State: s.Mkdir(state)}
			words := []string{"a b", ";", "end;", `\;`, "#{pid}", "$HOME", ""}
			script := `printf '%s\n' "$TMUX_PANE" "$@" >part; mv part seen; exec sleep 1000`
			launch := func() rig.Result {
				cmd, err := Launch(site, last, s.Command("sh", append([]string{"-c", script, "sh"}, words...)...))
				if err != nil {
					t.Fatal(err)
				}
				return s.StartCommand(cmd).Wait()
			}
			r := launch()
			t.Cleanup(func() { s.Run("tmux", append(server(site), "kill-server")...) })
			socket := strings.TrimSuffix(strings.TrimPrefix(r.Stdout, "To see the conversation, run: tmux -S "), " attach\n")
			if _, err := os.Stat(socket); err != nil || !strings.HasPrefix(socket, s.Root) {
				t.Fatalf("no socket of our own: %v\n%v", err, r)
			}
			s.Eventually("the program to run", func() bool { return s.Exists("seen") })
			if got, want := s.Read("seen"), "%0\n"+strings.Join(words, "\n")+"\n"; got != want {
				t.Errorf("the program got %q, want %q", got, want)
			}
			if r := launch(); r.Status == 0 {
				t.Error("a second launch ran beside the first")
			}
		})
	}
}

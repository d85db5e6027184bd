package manage

import (
	"os"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

const wiringFile = "wired.json"

// wiring records where hooks were put, which the settings may no longer say.
type wiring struct {
	Harness string `json:"harness"`
	Dir     string `json:"dir"`
}

// Wire makes the harness call program, and returns notes for the user. Hooks
// that were wired for earlier settings are taken out first.
func Wire(a *agent.Agent, program string) ([]string, error) {
	var old wiring
	now := wiring{a.Settings.Harness, a.Settings.Dir}
	wirer, ok := a.Harness.(harness.Wirer)
	if tick.ReadFile(a.File(wiringFile), &old) == nil && (old != now || !ok) {
		if err := unwire(a.Registry, a.Name); err != nil {
			return nil, err
		}
	}
	if !ok {
		return nil, nil
	}
	if err := os.MkdirAll(a.Folder, 0o700); err != nil {
		return nil, err
	}
	if err := tick.WriteFile(a.File(wiringFile), now); err != nil {
		return nil, err
	}
	return wirer.Wire(a.Site(), program)
}

// unwire takes an agent's hooks out. It works with a bad agent file, or none.
func unwire(r *agent.Registry, name string) error {
	bare, err := r.Bare(name)
	if err != nil {
		return err
	}
	var wired wiring
	if tick.ReadFile(bare.File(wiringFile), &wired) != nil {
		a, err := r.Open(name)
		if err != nil {
			return nil // nothing says that there are hooks, or where
		}
		wired = wiring{a.Settings.Harness, a.Settings.Dir}
	}
	if wirer, ok := r.Named(wired.Harness).(harness.Wirer); ok {
		site := harness.Site{Agent: name, Home: string(r.Home), State: bare.Folder, Dir: wired.Dir}
		if err := wirer.Unwire(site); err != nil {
			return err
		}
	}
	return os.RemoveAll(bare.File(wiringFile))
}

package agent

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/schedule"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// ErrNoAgent is wrapped in the error for a name that has no agent file.
var ErrNoAgent = errors.New("there is no agent")

// A Registry is the agents of one home, and the world that they live in.
type Registry struct {
	Home      home.Dir
	Harnesses []harness.Harness
	Now       func() tick.Moment
	// Zone, if set, returns the machine's time zone. An agent keeps the one that
	// it was opened under.
	Zone func() *clock.Zone
	// Find looks a process up, as [proc.Find] does.
	Find func(pid int, started string) (proc.Info, error)
	// Self returns this process, which is recorded as the sender of its deliveries.
	Self func() tick.Session
	// Echo, if set, is shown every journal entry.
	Echo func(journal.Entry)

	seen sync.Map // by agent: the *tick.State that was last reconciled
}

// Open reads an agent's settings. While its file is bad or out of reach, the last
// good ones serve.
func (r *Registry) Open(name string) (*Agent, error) {
	a, err := r.Bare(name)
	if err != nil {
		return nil, err
	}
	file := r.Home.AgentFile(name)
	a.Fault = readSettings(a, file)
	if a.Fault == nil {
		return a, nil
	}
	if err := r.Home.Listable(); err != nil {
		if a.Fault = err; !r.Home.Keeps(name) {
			return nil, err
		}
	} else if errors.Is(a.Fault, fs.ErrNotExist) {
		target, err := os.Readlink(file)
		if err != nil {
			r.seen.Delete(name)
			return nil, fault.Usage("%w %q in %s", ErrNoAgent, name, r.Home).
				Try("`heartbeat status` lists the agents, and `heartbeat add %s` adds this one", name)
		}
		a.Fault = fault.New("%s is a link to %s, which is missing", file, target).Try("put it back, or run `heartbeat remove %s`", name)
	}
	if a.Fault = fault.Usage("%w", a.Fault); readSettings(a, a.File(LastGood)) != nil {
		return nil, a.Fault
	}
	return a, nil
}

// localSchedule returns the schedule of some settings on this machine. The zone's
// past is kept in a file, so it is asked for only where the time of day matters.
func (r *Registry) localSchedule(s config.Agent) schedule.Schedule {
	if r.Zone == nil || !s.Schedule.FollowsMachine() && s.DailyTokens == 0 {
		return s.Schedule
	}
	return s.Schedule.On(r.Zone())
}

// Pick opens the named agent or, if name is "", the only one.
func (r *Registry) Pick(name string) (*Agent, error) {
	name, err := r.Home.Pick(name)
	if err != nil {
		return nil, err
	}
	return r.Open(name)
}

// Draft returns the agent that a file with this text would describe.
func (r *Registry) Draft(name, text string) (*Agent, error) {
	a, err := r.Bare(name)
	if err != nil {
		return nil, err
	}
	if err := parseSettings(a, r.Home.AgentFile(name), []byte(text)); err != nil {
		return nil, fault.Usage("%w", err)
	}
	return a, nil
}

// Bare returns an agent with no settings, which serves to reach its files.
func (r *Registry) Bare(name string) (*Agent, error) {
	if err := config.CheckName(name); err != nil {
		return nil, fault.Usage("%w", err)
	}
	state := r.Home.State(name)
	return &Agent{Registry: r, Name: name, Folder: state, Store: tick.Store{Dir: state}, Journal: journal.Log{Dir: state}}, nil
}

// Named returns the harness with this name, or nil.
func (r *Registry) Named(name string) harness.Harness {
	for _, h := range r.Harnesses {
		if h.Traits().Name == name {
			return h
		}
	}
	return nil
}

// Ended reports whether a session's process is known to have ended.
func (r *Registry) Ended(s tick.Session) bool {
	if s.PID == 0 {
		return false
	}
	_, err := r.Find(s.PID, s.Started)
	return errors.Is(err, proc.ErrGone)
}

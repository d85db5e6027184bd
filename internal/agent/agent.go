// Package agent joins one agent's settings, state, journal and harness. The
// decisions are made in packages tick and wake; this one does the I/O around
// them, the same way for the daemons, the hook and the commands.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/message"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// ErrNoAgent is wrapped in the error for a name that has no agent file.
var ErrNoAgent = errors.New("there is no agent")

// A Registry is the agents of one home, and the world that they live in.
type Registry struct {
	Home      home.Dir
	Harnesses []harness.Harness
	Now       func() tick.Moment
	// Find looks a process up, as [proc.Find] does.
	Find func(pid int, started string) (proc.Info, error)
	// Echo, if set, is shown every journal entry.
	Echo func(journal.Entry)
}

// An Agent is a named conversation that we keep. It holds the settings as they
// were when it was opened, and no state. It is for one goroutine.
type Agent struct {
	*Registry
	Name     string
	Settings config.Agent
	// Fault is what is wrong with the agent's file, while Settings are the last
	// good ones.
	Fault error
	// Warning says why the agent's file may have been misread, or is nil.
	Warning error
	Harness harness.Harness
	Folder  string // of its state
	Store   Store
	Journal journal.Log

	text    string // of the settings
	kept    bool   // the text is known to be in lastGood
	current savedPrompt
}

// A Store keeps an agent's state, as [tick.Store] does.
type Store interface {
	Load() (tick.State, error)
	Lease() (tick.Lease, error)
	Update(context.Context, func(*tick.State) error) error
	Rebuild(ctx context.Context, agent string, change func(s *tick.State, whole bool) error) error
	Touch()
}

// lastGood is the copy of an agent's file, in its state folder, that serves
// while the file itself is bad.
const lastGood = "settings.toml"

// ForgetSettings drops the settings of an agent that is being removed. The last
// good ones would serve a bad file of the next to have its name, and the time
// in between would count as silence.
func (r *Registry) ForgetSettings(ctx context.Context, name string) error {
	a, err := r.bare(name)
	if err != nil {
		return err
	}
	_ = a.Store.Update(ctx, func(s *tick.State) error { // a state that cannot be read is armed afresh
		s.Lease.Terms.Schedule = ""
		return nil
	})
	return os.RemoveAll(a.File(lastGood))
}

// Open reads an agent's settings.
func (r *Registry) Open(name string) (*Agent, error) {
	a, err := r.bare(name)
	if err != nil {
		return nil, err
	}
	file := r.Home.AgentFile(name)
	a.Fault = a.read(file)
	if errors.Is(a.Fault, fs.ErrNotExist) {
		target, err := os.Readlink(file)
		if err != nil {
			return nil, fault.Usage("%w %q in %s", ErrNoAgent, name, r.Home).
				Try("`heartbeat status` lists the agents, and `heartbeat add %s` adds this one", name)
		}
		a.Fault = fault.New("%s is a link to %s, which is missing", file, target).Try("put it back, or run `heartbeat remove %s`", name)
	}
	if a.Fault != nil {
		if a.Fault = fault.Usage("%w", a.Fault); a.read(a.File(lastGood)) != nil {
			return nil, a.Fault
		}
	}
	return a, nil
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
	a, err := r.bare(name)
	if err != nil {
		return nil, err
	}
	if err := a.parse(r.Home.AgentFile(name), []byte(text)); err != nil {
		return nil, fault.Usage("%w", err)
	}
	return a, nil
}

// bare returns an agent with no settings yet.
func (r *Registry) bare(name string) (*Agent, error) {
	if err := config.CheckName(name); err != nil {
		return nil, fault.Usage("%w", err)
	}
	state := r.Home.State(name)
	return &Agent{Registry: r, Name: name, Folder: state, Store: tick.Store{Dir: state}, Journal: journal.Log{Dir: state}}, nil
}

func (a *Agent) read(path string) error {
	data, err := textfile.Bytes(path, config.MaxFile)
	if err != nil {
		return err
	}
	return a.parse(path, data)
}

func (a *Agent) parse(path string, data []byte) error {
	file, err := textfile.Parse(path, data)
	if err != nil {
		return err
	}
	known := make([]config.Harness, len(a.Harnesses))
	for i, h := range a.Harnesses {
		_, hosts := h.(harness.Host)
		_, timers := h.(harness.TimerHost)
		known[i] = config.Harness{Name: h.Traits().Name, Routes: h.Traits().Routes, NeedsDeliver: !hosts, Timers: timers}
	}
	settings, err := config.ParseAgent(path, file.Text, known)
	if err == nil {
		a.Settings, a.Harness, a.text, a.Warning = settings, a.Named(settings.Harness), file.Text, file.Warning
	}
	return err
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

// File returns the path of a file in the agent's state folder.
func (a *Agent) File(name string) string { return filepath.Join(a.Folder, name) }

// Host returns the harness, if it has conversations of its own.
func (a *Agent) Host() (harness.Host, bool) {
	host, ok := a.Harness.(harness.Host)
	return host, ok
}

// OwnTimer reports whether the beats come from a timer inside the conversation.
func (a *Agent) OwnTimer() bool { return a.Settings.Timer == config.TimerAgent }

// Policy returns what the settings ask of the heartbeat.
func (a *Agent) Policy() tick.Policy {
	return tick.Policy{Schedule: a.Settings.Schedule, Grace: a.Settings.Grace, OwnTimer: a.OwnTimer()}
}

// Site returns what the harness needs to know of the agent.
func (a *Agent) Site() harness.Site {
	s := a.Settings
	return harness.Site{Agent: a.Name, Home: string(a.Home), State: a.Folder, Dir: s.Dir, Route: s.Route, Deliver: s.Deliver}
}

// Env returns the variables for a command that is run on the agent's behalf.
func (a *Agent) Env(lease tick.Lease, kind tick.Kind) []string {
	return append(a.Site().Env(lease.Owner), "HEARTBEAT_KIND="+string(kind), fmt.Sprintf("HEARTBEAT_GENERATION=%d", lease.Generation))
}

// Notify returns where the agent's alerts go: its own list, else the machine's.
func (a *Agent) Notify(machine config.Machine) []string {
	if a.Settings.Notify != nil {
		return a.Settings.Notify
	}
	return machine.Channels()
}

// NotifyFile returns the file in which a notify list counts for the agent.
func (a *Agent) NotifyFile() string {
	if a.Settings.Notify != nil {
		return a.Home.AgentFile(a.Name)
	}
	return a.Home.ConfigFile()
}

// Revives reports whether the agent may be revived, and there is a way to.
func (a *Agent) Revives() bool {
	_, hosted := a.Host()
	return a.Settings.Revive.On && (hosted || a.Settings.Revive.Command != nil)
}

// Prompts returns the saved versions of the agent's prompt.
func (a *Agent) Prompts() prompt.Versions { return prompt.Versions{Dir: a.File("prompts")} }

// Writer returns the writer of the agent's messages.
func (a *Agent) Writer() message.Writer {
	w := message.Writer{Agent: a.Name, Opening: a.Settings.Opening, Zone: a.Settings.Schedule.Location()}
	if !a.Home.IsDefault() {
		w.Home = string(a.Home)
	}
	return w
}

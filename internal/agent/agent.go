// Package agent joins one agent's settings, state, journal and harness. The
// decisions are made in packages tick and wake; this one reads and saves around
// them, the same way for the daemons, the hook and the commands.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/service/unit"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/message"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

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
	kept    bool   // the text is known to be in LastGood
	current SavedPrompt
	jobs    []tick.JobPolicy // once they are asked for
}

// A Store keeps an agent's state, as [tick.Store] does.
type Store interface {
	Load() (tick.State, error)
	Lease() (tick.Lease, error)
	Update(context.Context, func(*tick.State) error) error
	Rebuild(ctx context.Context, agent string, change func(s *tick.State, whole bool) error) error
	Touch()
}

// File returns the path of a file in the agent's state folder.
func (a *Agent) File(name string) string { return filepath.Join(a.Folder, name) }

// Hosted reports whether the harness has conversations of its own.
func (a *Agent) Hosted() bool {
	_, finds := a.Harness.(harness.Finder)
	return finds
}

// Headless reports whether we run each of the agent's turns ourselves.
func (a *Agent) Headless() bool { return a.Settings.Headless }

// Metered reports whether the harness says what turns cost.
func (a *Agent) Metered() bool {
	_, meters := a.Harness.(harness.Meter)
	return meters || a.Headless()
}

// OwnTimer reports whether the beats come from a timer inside the conversation.
func (a *Agent) OwnTimer() bool { return a.Settings.Timer == config.TimerAgent }

// Policy returns what the settings ask of the heartbeat.
func (a *Agent) Policy() tick.Policy {
	s := &a.Settings
	p := tick.Policy{
		Schedule: s.Schedule, Grace: s.Grace, OwnTimer: a.OwnTimer(), DailyTokens: s.DailyTokens, Zone: s.Schedule.Location(),
		Stall: s.Stall, LoopLimit: config.DefaultLoopLimit, TurnLimit: s.TurnLimit,
	}
	if s.Headless { // the runner stops the turn, and says so
		p.TurnLimit = 0
	}
	if s.LoopLimit != nil {
		p.LoopLimit = *s.LoopLimit
	}
	return p
}

// Facts returns what a view and the harness tell the planner.
func (a *Agent) Facts(v View) tick.Facts {
	return tick.Facts{Now: v.Now, Presence: v.Presence, Queues: a.Harness.Traits().Queues, Detached: a.Detached(), Jobs: a.jobPolicies()}
}

// Site returns what the harness needs to know of the agent.
func (a *Agent) Site() harness.Site {
	s := a.Settings
	site := harness.Site{Agent: a.Name, Home: string(a.Home), State: a.Folder, Dir: s.Dir, Route: s.Route, Deliver: s.Deliver}
	if !s.Headless {
		return site
	}
	if s.Command == nil {
		s.Command = []string{a.Harness.Traits().Program}
	}
	site.Command, site.Mode, site.EnvFile = slices.Concat(s.Command, s.Args), s.Mode, s.EnvFile
	site.Runner = []string{installed.Path(unit.Heartbeat), "turn", a.Name, "--home", site.Home}
	return site
}

// LocalTime returns the time in the agent's zone.
func (a *Agent) LocalTime() time.Time { return a.Now().Wall.In(a.Settings.Schedule.Location()) }

// Env returns the variables for a command that is run on the agent's behalf.
func (a *Agent) Env(lease tick.Lease, kind tick.Kind) []string {
	return append(a.Site().Env(lease.Owner), "HEARTBEAT_KIND="+string(kind), fmt.Sprintf("HEARTBEAT_GENERATION=%d", lease.Generation))
}

// Revives reports whether the agent may be revived, and there is a way to.
func (a *Agent) Revives() bool {
	_, builtIn := a.Harness.(harness.Reviver)
	return a.Settings.Revive.On && !a.Headless() && (builtIn || a.Settings.Revive.Command != nil)
}

// Prompts returns the saved versions of the agent's prompt.
func (a *Agent) Prompts() prompt.Versions { return prompt.Versions{Dir: a.File("prompts")} }

// Writer returns the writer of the agent's messages.
func (a *Agent) Writer() message.Writer { return a.WriterFor("") }

// WriterFor is [Agent.Writer] for a job that may have a forward setting of its own.
func (a *Agent) WriterFor(forward config.Forward) message.Writer {
	w := message.Writer{Agent: a.Name, Opening: a.Settings.Opening, Zone: a.Settings.Schedule.Location(), Supervised: !a.Detached()}
	if !a.Home.IsDefault() {
		w.Home = string(a.Home)
	}
	if cmp.Or(forward, a.Settings.Forward) == config.ForwardUnlessQuiet {
		w.Quiet = a.Settings.Quiet[0]
	}
	return w
}

// Detached reports whether nothing of ours runs inside the agent's turns, so that it
// learns only what a message says, and we only what it reports.
func (a *Agent) Detached() bool { return !a.Hosted() && !a.Headless() }

// Package harness is the contract between the heartbeat and the programs that
// host agents. Each harness has a package below this one, which turns its
// hooks and logs into the neutral types here; package all lists them.
//
// A harness reports and carries. It makes no decision about ownership, and
// never reads or writes the lease or the tick.
package harness

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A Site is where one agent lives, and what its settings ask of the harness.
type Site struct {
	Agent   string
	Home    string   // the heartbeat's home folder
	State   string   // the agent's state folder; a harness may keep files of its own there
	Dir     string   // the agent's working folder
	Route   string   // AutoRoute, or one of Traits.Routes
	Deliver []string // the "deliver" setting

	// The rest is for a headless agent.
	Command []string // the program, with all the user's arguments
	Mode    string   // the "mode" setting
	EnvFile string
	Runner  []string // the command that runs one turn
}

// AutoRoute leaves the choice of a route to the harness.
const AutoRoute = "auto"

// HookArgs returns the arguments with which the named harness must call the
// heartbeat program from its hooks.
func (s Site) HookArgs(harness string) []string {
	return []string{"hook", harness, "--agent", s.Agent, "--home", s.Home}
}

// PartArgs is [Site.HookArgs] for one of [Traits.CompactionParts], counted from 1.
func (s Site) PartArgs(harness string, part int) []string {
	return slices.Insert(s.HookArgs(harness), 2, "--part", strconv.Itoa(part))
}

// Env returns the variables for a command that is run on the agent's behalf.
func (s Site) Env(owner tick.Owner) []string {
	env := []string{"HEARTBEAT_HOME=" + s.Home, "HEARTBEAT_AGENT=" + s.Agent}
	if owner.ID != "" {
		env = append(env, "HEARTBEAT_SESSION="+owner.ID)
	}
	return env
}

// FocusFile is in the state folder for as long as the agent has a project to focus on.
const FocusFile = "focus.json"

// HasFocus reports whether the agent's edits matter. No other agent pays for a hook on each.
func (s Site) HasFocus() bool { return files.Exists(filepath.Join(s.State, FocusFile)) }

// ReadFolder names the folders in which reads matter. A tool hook costs a
// process for each call, so a harness that can filter reports no others.
const ReadFolder = "SELF"

// Traits are the fixed facts about a harness.
type Traits struct {
	Name    string   // as in settings
	Program string   // the command that starts it; "" if there is none
	Routes  []string // what the "route" setting may name
	// Places names the variables that say where the program keeps its files.
	// They are written into the services' units, so none may hold a secret.
	Places []string
	// Keychain is set if the program keeps its login in a Mac's Keychain. It says what
	// can take the login's place in a file of variables.
	Keychain string
	// Delivers is set if messages go to the "deliver" command.
	Delivers bool
	// Headless is set if we run each turn ourselves.
	Headless bool
	// Queues is set if a message can wait inside the harness, so that sending
	// again may pile messages up.
	Queues bool
	// Compactions is set if the harness reports context compactions.
	Compactions bool
	// Reads is set if the harness reports [FileRead], at least for the files in
	// any folder named [ReadFolder].
	Reads bool
	// Edits is set if the harness reports [FileEdited], once it is wired with [Site.HasFocus].
	Edits bool
	// ContextLimit is the longest [Reply.Context] that reaches the model whole,
	// in units of UTF-16, or 0 for any.
	ContextLimit int
	// CompactionParts is how many further calls the harness makes for a compaction, with
	// [Site.PartArgs], so that more than ContextLimit can be said to it. It is
	// 0, or 2 or more.
	CompactionParts int
	// Multiplexed is set if one process hosts many conversations at a time, so
	// that a new id in the owner's process says nothing about the owner.
	Multiplexed bool
	// SilentFailures is set if a turn can fail with no hook. The caller then
	// keeps looking while a beat's turn is open; see [Observation.Failure].
	SilentFailures bool
}

// A Harness is a way to look at a conversation and into it. In both methods,
// owner is the zero value while the agent has none.
type Harness interface {
	Traits() Traits
	// Look reports what the conversation is doing, and has no side effect. It
	// is also called for an owner whose process has ended, which may have
	// moved; the caller checks the pid itself.
	Look(ctx context.Context, site Site, owner tick.Owner) Observation
	// Route picks the way in. It returns a *wake.BlockedError if none is safe.
	Route(ctx context.Context, site Site, owner tick.Owner) (wake.Route, error)
}

// An Observation is the result of a look. An absence with the reason [tick.Quit] says
// that the human left on purpose, for a harness whose hooks cannot.
type Observation struct {
	tick.Presence
	// MovedTo is set if the conversation now runs elsewhere.
	MovedTo *tick.Owner
	// Failure is set if the last turn has ended in an error.
	Failure *tick.TurnError
}

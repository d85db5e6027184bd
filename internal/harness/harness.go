// Package harness is the contract between the heartbeat and the programs that
// host agents. Each harness has a package below this one, which turns its
// hooks and logs into the neutral types here; package all lists them.
//
// A harness reports and carries. It makes no decision about ownership, and
// never reads or writes the lease or the tick.
package harness

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"strconv"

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
}

// AutoRoute leaves the choice of a route to the harness.
const AutoRoute = "auto"

// HookArgs returns the arguments with which the named harness must call the
// heartbeat program from its hooks.
func (s Site) HookArgs(harness string) []string {
	return []string{"hook", harness, "--agent", s.Agent, "--home", s.Home}
}

// PartArgs is [Site.HookArgs] for one of [Traits.FoldParts], counted from 1.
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
	// Queues is set if a message can wait inside the harness, so that sending
	// again may pile messages up.
	Queues bool
	// Folds is set if the harness reports context compactions.
	Folds bool
	// Reads is set if the harness reports [FileRead], at least for the files in
	// any folder named [ReadFolder].
	Reads bool
	// ContextLimit is the longest [Reply.Context] that reaches the model whole,
	// in units of UTF-16, or 0 for any.
	ContextLimit int
	// FoldParts is how many further calls the harness makes for a fold, with
	// [Site.PartArgs], so that more than ContextLimit can be said to it. It is
	// 0, or 2 or more.
	FoldParts int
	// Multiplexed is set if one process hosts many conversations at a time, so
	// that a new id in the owner's process says nothing about the owner.
	Multiplexed bool
	// SilentFailures is set if a turn can fail with no hook. The caller then
	// keeps looking while a beat's turn is open; see [Sight.Failure].
	SilentFailures bool
}

// A Harness is a way to look at a conversation and into it. In both methods,
// owner is the zero value while the agent has none.
type Harness interface {
	Traits() Traits
	// Look reports what the conversation is doing, and has no side effect. It
	// is also called for an owner whose process has ended, which may have
	// moved; the caller checks the pid itself.
	Look(ctx context.Context, site Site, owner tick.Owner) Sight
	// Route picks the way in. It returns a *wake.BlockedError if none is safe.
	Route(ctx context.Context, site Site, owner tick.Owner) (wake.Route, error)
}

// A Sight is the result of a look. An absence with the reason [tick.Quit] says
// that the human left on purpose, for a harness whose hooks cannot.
type Sight struct {
	tick.Presence
	// MovedTo is set if the conversation now runs elsewhere.
	MovedTo *tick.Owner
	// Failure is set if the last turn has ended in an error.
	Failure *tick.Problem
}

// A Host is a harness with conversations of its own, and hooks that tell us
// what happens in them. It cannot be reached until the agent has an owner.
type Host interface {
	Harness

	// Wire makes the harness run program with [Site.HookArgs]. It changes
	// nothing else, and doing it twice is the same as doing it once. It
	// returns sentences for the user: what was wired, and what is left to do.
	Wire(site Site, program string) (notes []string, err error)
	// Unwire removes exactly what Wire added.
	Unwire(site Site) error
	// Check reports what is wrong with the wiring, from files alone.
	Check(site Site) []tick.Problem

	// Conversations lists the live, interactive conversations in site.Dir.
	Conversations(ctx context.Context, site Site) ([]tick.Owner, error)
	// Caller returns the conversation that this process was started from. With
	// no id, it stands for the one of Conversations that is in that process.
	Caller() (tick.Owner, bool)

	// Decode reads one call of a hook. It runs on every prompt, so it reads
	// no log.
	Decode(site Site, input io.Reader) (Event, error)
	// Respond writes the hook's output. It is called for every event, even
	// when the reply is empty.
	Respond(site Site, e Event, r Reply, output io.Writer) error
	// Kinship says how the session of e is related to owner.
	Kinship(ctx context.Context, owner tick.Owner, e Event) tick.Kinship
	// Speaker says who began the turn that e ends.
	Speaker(ctx context.Context, e Event) Speaker

	// Revive returns a command that resumes owner's conversation with no
	// terminal, and with no permission that it did not have. The caller starts
	// it, detached.
	Revive(site Site, owner tick.Owner) (*exec.Cmd, error)
}

// A Spotter is a host that cannot list its conversations until it is wired, but
// can tell that its program is running.
type Spotter interface {
	// RunsIn reports whether the program is running in a folder.
	RunsIn(dir string) bool
}

// A Timekeeper is a harness whose conversations can hold timers.
type Timekeeper interface {
	// TimerSteps tells an agent how to replace its heartbeat timers with one
	// that follows a five-field cron line. The text for the timer comes
	// straight after the steps.
	TimerSteps(cron string) string
}

// A Meter is a harness that records what its turns cost.
type Meter interface {
	// Usage reads the cost of the turn that e ends, over all its model calls.
	// It waits for the log, within ctx, and reports false if that does not say.
	Usage(ctx context.Context, e Event) (Usage, bool)
}

// Usage is the cost of one turn.
type Usage struct {
	tick.Tokens
	// Context is how many tokens the conversation now holds, and Window how
	// many it can before it is folded. Each is 0 where the harness does not say.
	Context, Window int64
}

// A MemoryKeeper is a harness that keeps notes of its own for a conversation.
type MemoryKeeper interface {
	// MemoryFolder returns where they would be, or "" if that is not known.
	MemoryFolder(owner tick.Owner) string
}

// A Prober is a harness that can stop a prompt before the model; see [Reply.Stop].
type Prober interface {
	// Probes reports whether a message that came by the named route can be
	// stopped with no trace. One that was typed cannot.
	Probes(route string) bool
}

// A Doorman is a harness that fetches messages with `heartbeat doorbell`.
type Doorman interface {
	// AnswerDoorbell takes the message that waits for the calling process. It
	// returns "" if there is none.
	AnswerDoorbell(site Site) (string, error)
}

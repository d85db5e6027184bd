package harness

import (
	"context"
	"io"
	"os/exec"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// A Host plays every role of a program with conversations and hooks of its own.
// Callers ask for the one role that they need, so a harness may play fewer.
type Host interface {
	Harness
	Finder
	Wirer
	HookCodec
	TranscriptReader
	Reviver
}

// A Finder is a harness with conversations of its own. It cannot be reached
// until one of them owns the agent.
type Finder interface {
	// Conversations lists the live, interactive conversations in site.Dir.
	Conversations(ctx context.Context, site Site) ([]tick.Owner, error)
	// Caller returns the conversation that this process was started from. With
	// no id, it stands for the one of Conversations that is in that process.
	Caller() (tick.Owner, bool)
}

// A Wirer installs our hooks in a harness's settings.
type Wirer interface {
	// Wire makes the harness run program with [Site.HookArgs]. It changes
	// nothing else, and doing it twice is the same as doing it once. It
	// returns sentences for the user: what was wired, and what is left to do.
	Wire(site Site, program string) (notes []string, err error)
	// Unwire removes exactly what Wire added.
	Unwire(site Site) error
	// Check reports what is wrong with the wiring, from files alone.
	Check(site Site) []tick.Problem
}

// A HookCodec translates the input and output of a harness's hooks.
type HookCodec interface {
	// Decode reads one call of a hook. It runs on every prompt, so it reads
	// no log.
	Decode(site Site, input io.Reader) (Event, error)
	// Respond writes the hook's output. It is called for every event, even
	// when the reply is empty.
	Respond(site Site, e Event, r Reply, output io.Writer) error
}

// A TranscriptReader answers from a conversation's log what its hooks do not say.
type TranscriptReader interface {
	// Kinship says how the session of e is related to owner.
	Kinship(ctx context.Context, owner tick.Owner, e Event) tick.Kinship
	// Speaker says who began the turn that e ends.
	Speaker(ctx context.Context, e Event) Speaker
}

// A Reviver can bring back a conversation whose process has ended.
type Reviver interface {
	// Revive returns a command that resumes owner's conversation with no
	// terminal, and with no permission that it did not have. The caller starts
	// it, detached.
	Revive(site Site, owner tick.Owner) (*exec.Cmd, error)
}

// A Detector is a host that cannot list its conversations until it is wired, but
// can tell that its program is running.
type Detector interface {
	// RunsIn reports whether the program is running in a folder.
	RunsIn(dir string) bool
}

// A TimerHost is a harness whose conversations can hold timers.
type TimerHost interface {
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

// A TurnReader follows, in a conversation's log, the turn that a message of ours began.
type TurnReader interface {
	// TurnCursor returns the [tick.Progress.Cursor] for the turn that a Prompted event
	// begins. The user waits for it, so it reads no log.
	TurnCursor(site Site, e Event) string
	// ReadTurn returns w.Progress together with what the log has gained since. It is
	// called every few seconds while the turn may be open, so it reads nothing twice,
	// and does not wait. A log that cannot be read adds nothing.
	ReadTurn(ctx context.Context, site Site, owner tick.Owner, w tick.Watch) tick.Progress
}

// A Sweeper is a harness whose turns have processes of their own.
type Sweeper interface {
	// Sweep ends those that a turn has left behind, if it was cut short.
	Sweep(site Site)
}

// A HookLister can name the hooks of other tools, for a log that does not say
// which of them stopped a message.
type HookLister interface {
	// PromptHooks describes each hook but ours that can stop a prompt: its command,
	// without secrets, and the file that sets it.
	PromptHooks(site Site, owner tick.Owner) []string
}

// Usage is the cost of one turn.
type Usage struct {
	tick.Tokens
	// Context is how many tokens the conversation now holds, and Window how
	// many it can before it is compacted. Each is 0 where the harness does not say.
	Context, Window int64
}

// A MemoryLocator is a harness that keeps notes of its own for a conversation.
type MemoryLocator interface {
	// MemoryFolder returns where they would be, or "" if that is not known.
	MemoryFolder(site Site, owner tick.Owner) string
}

// An IdleLimiter is a harness in which a conversation may be ended for being idle.
type IdleLimiter interface {
	// IdleLimit returns how long owner may be idle, or 0 for any time, and what ends it then.
	IdleLimit(owner tick.Owner) (limit time.Duration, by string)
}

// A Prober is a harness that can stop a prompt before the model; see [Reply.Stop].
type Prober interface {
	// Probes reports whether a message that came by the named route can be
	// stopped with no trace. One that was typed cannot.
	Probes(route string) bool
}

// A Doorbell is a harness that fetches messages with `heartbeat doorbell`.
type Doorbell interface {
	// AnswerDoorbell takes the message that waits for the calling process. It
	// returns "" if there is none.
	AnswerDoorbell(site Site) (string, error)
}

package harness

import (
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// An EventKind says what happened in a conversation.
type EventKind int

// The kinds of event.
const (
	Ignored     EventKind = iota // nothing of ours, such as a subagent's work
	Started                      // a session began; see Event.Origin
	Prompted                     // a message reached the conversation
	Answered                     // a turn ended with the model's reply
	Failed                       // a turn ended in an error; see Event.Failure
	Interrupted                  // the human cut a turn short
	TimerSet                     // a timer was created; it is in Event.Timers
	FileRead                     // the agent read the file at Event.Path
	FileEdited                   // the agent changed the file at Event.Path
	Compacted                    // the context was compacted
	Quit                         // the human ended the conversation on purpose
	Closed                       // the session is being shut down, and only a look can say why
)

// EndsTurn reports whether a turn is over with this event.
func (k EventKind) EndsTurn() bool { return k == Answered || k == Failed || k == Interrupted }

// Shows reports whether a reply to this event can put a notice before the human.
func (k EventKind) Shows() bool { return k == Started || k == Prompted || k == Answered }

// An Event is one call of a hook, in neutral terms.
type Event struct {
	Kind EventKind
	// Name is the harness's own word for the event, for Respond to use.
	Name string
	// From is the session. Its address need only hold what this event tells:
	// it is merged into the one on record.
	From tick.Owner
	// Headless marks a one-shot run that no human is in.
	Headless bool
	// Unattended marks a lasting session that no terminal shows. It can carry
	// on a conversation, but is not adopted merely for starting.
	Unattended bool
	// Part is above 0 in one of [Traits.CompactionParts], whose reply is only context.
	Part int

	Origin  tick.Origin    // of Started
	Turn    string         // the harness's id for the turn, if it has one
	Text    string         // of Prompted, with the harness's wrappers taken off
	Tasks   []string       // of Prompted: the background tasks whose end it tells of
	Path    string         // of FileRead and FileEdited; absolute
	Failure tick.TurnError // of Failed
	Empty   bool           // of Answered: the reply is known to have had no text
	Reply   string         // of Answered: the model's final text, where the harness gives it
	Window  int64          // the model's context window, in tokens, if this event says

	// Work is of Answered: all that the turn did, if no log must be read for that.
	Work tick.Progress

	// Timers lists the conversation's timers. It is the whole list only where
	// ListsTimers is set.
	Timers      []Timer
	ListsTimers bool
}

// A Timer is a recurring prompt inside a conversation.
type Timer struct {
	ID      string
	Text    string
	Expires time.Time // zero if this event does not say
}

// A Reply is what we have to say to an event.
type Reply struct {
	// Context is for the model. It goes with Started, Prompted, Compacted and FileEdited.
	Context string
	// Continue asks the model to do one more thing after Answered.
	Continue string
	// Notice is for the human, and must never reach the model.
	Notice string
	// Stop keeps a Prompted message from the model. It is set only for a probe
	// of our own, and only for a [Prober]. Nothing else holds back a prompt.
	Stop bool
}

// A Speaker is who began a turn.
type Speaker int

// The speakers.
const (
	Untold    Speaker = iota // the harness does not say
	Human                    // typed or pasted
	Scheduled                // one of the conversation's own timers
	Machine                  // anything else: a notice, a peer, one of our routes
)

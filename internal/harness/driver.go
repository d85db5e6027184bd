package harness

import (
	"context"
	"errors"
	"io"
	"os/exec"

	"github.com/heartbeat/heartbeat/tick"
)

// A Headless harness can also run conversations that have no terminal.
type Headless interface {
	// Headless returns the harness for those, which is a [Driver].
	Headless() Harness
}

// A Driver runs a conversation of ours, with a new process for each turn.
type Driver interface {
	// Open starts the program and has it load the conversation, in the permission
	// mode that the user chose. The error wraps [ErrLost] if the program no longer has it.
	Open(ctx context.Context, site Site, o Opening, start Starter) (Conversation, error)
}

// ErrLost says that a conversation cannot be resumed.
var ErrLost = errors.New("the conversation cannot be resumed")

// An Opening says which conversation a turn is in.
type Opening struct {
	// Owner is the zero value for a new one.
	Owner tick.Owner
	// Aside is set for a new one that is thrown away, and Model is its model, or "".
	Aside bool
	Model string
}

// A Starter starts the program of a turn. Its caller sees to the program's end.
type Starter func(*exec.Cmd) (stdin io.WriteCloser, stdout io.Reader, err error)

// A Conversation is open in a program, for one turn. It grants no permission.
type Conversation interface {
	// Owner names it, with whatever has been learnt of it so far.
	Owner() tick.Owner
	// Prompt runs the turn, and passes each sign of work to report, one at a time.
	// When ctx ends, it asks the program to stop, and waits on.
	Prompt(ctx context.Context, text string, report func(Work)) Work
}

// Work is what a turn has come to.
type Work struct {
	tick.Progress
	// Metered is set if Tokens are known.
	Metered bool
	// Spending is what the turn has cost at least, as of a response that calls for another.
	Spending  int64
	Reply     string
	Compacted bool
	// Refused describes each request for a permission.
	Refused []string
	// Concluded is set while the model has nothing more to say. The program may stay on
	// for work in the background, whose end can make the model speak again.
	Concluded bool
	// Unfinished is set if the program ended before the turn did.
	Unfinished bool
}

// A Resumer is a harness whose program can open a conversation in a terminal.
type Resumer interface {
	// ResumeArgs returns the arguments for that.
	ResumeArgs(owner tick.Owner) []string
}

// A Backgrounder is a harness whose conversations can run under a service of its own.
type Backgrounder interface {
	// AttachCommand returns the command that shows such a conversation, or nil for any other.
	AttachCommand(owner tick.Owner) *exec.Cmd
}

// Package wake carries messages into a conversation, and decides when a
// silent one is woken and when its human is called.
//
// It does not promise arrival. A [Route] that returns nil has handed a message
// over, no more; only a receipt from inside the conversation shows that it got
// there. Nor does it keep time or state: the caller brings both to [Ladder].
package wake

import (
	"context"

	"github.com/heartbeat/heartbeat/tick"
)

// A Message is a beat, a wake or a test on its way to a conversation.
type Message struct {
	Stamp tick.Stamp
	Text  string // its first line ends in the stamp
}

// A Route is a way into one conversation.
type Route interface {
	// Name is what the user calls the route in settings.
	Name() string
	// Send hands m over, or gives up when ctx ends. It returns a *BlockedError
	// if sending now could do harm.
	Send(ctx context.Context, m Message) error
}

// A BlockedError says that a route held a message back on purpose. The message
// did not reach the conversation, and may be offered again.
type BlockedError struct {
	Reason tick.Reason
	Detail string
}

func (e *BlockedError) Error() string { return e.Detail }

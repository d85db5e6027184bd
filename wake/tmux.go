package wake

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gofrs/flock"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// Why a [Tmux] route is blocked, besides the reasons of package tick.
const (
	PaneHeld      tick.Reason = "pane-held"      // tmux would not pass our keys to this program alone
	UnknownScreen tick.Reason = "unknown-screen" // the [ScreenReader] cannot say that it is safe
)

// Tmux is a [Route] that pastes into a tmux pane and presses Enter. It presses
// no other key, and Enter only while it sees its own text in the input box.
//
// It cannot guarantee that the screen stays as it was checked: a dialog that opens
// in the moment before the program reads the Enter can still receive it. Prefer
// any route that presses no key.
type Tmux struct {
	Program string       // "tmux" if empty
	Socket  string       // the path of the server's socket
	Pane    string       // the pane's id, such as "%3"
	Owner   tick.Session // whose process must hold the pane
	Screen  ScreenReader
	// Settle is how long to wait after a paste or an Enter. Some programs treat an
	// Enter that comes sooner as part of the paste. Zero means half a second.
	Settle time.Duration
}

const (
	defaultSettle = 500 * time.Millisecond
	// redrawTimeout is how long a program gets to show what we sent it.
	redrawTimeout = 10 * time.Second
	// pollInterval is the time between checks of the screen. tmux does not notify a
	// plain client of a redraw.
	pollInterval = 25 * time.Millisecond
)

// Name returns "tmux".
func (Tmux) Name() string { return "tmux" }

// Check reports what would keep a message out now, and changes nothing. The
// activity is [tick.Idle] if nothing would.
func (t Tmux) Check(ctx context.Context) tick.Presence {
	blocked := t.observe(ctx).obstacle
	if blocked == nil {
		return tick.Presence{}
	}
	p := tick.Presence{Activity: tick.Obstructed, Reason: blocked.Reason, Detail: blocked.Detail}
	switch blocked.Reason {
	case tick.OpenTurn:
		p = tick.Presence{Activity: tick.Working}
	case tick.ProcessEnded:
		p.Activity = tick.Absent
	case tick.NoProgram, tick.Unreadable:
		p.Activity = tick.Unseen
	default:
	}
	return p
}

// Send pastes m into an empty input box and submits it. If an earlier message
// of ours is still in the box, Send submits that one instead, and m is blocked.
func (t Tmux) Send(ctx context.Context, m Message) error {
	lock, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()

	v := t.observe(ctx)
	if v.obstacle != nil {
		return v.obstacle
	}
	text := sanitize(m.Text)
	if v.Input == "" {
		if err := t.paste(ctx, v, text); err != nil {
			return err
		}
		return t.submit(ctx)
	}
	if err := t.submit(ctx); err != nil || v.record.isFor(text) {
		return err
	}
	return t.blocked(tick.OpenTurn, "has just taken an earlier message that was left in its input box")
}

// lock makes the caller the pane's only writer. The lock file is beside the
// socket, which is the one path that every writer knows.
func (t Tmux) lock(ctx context.Context) (*flock.Flock, error) {
	if blocked := t.validate(); blocked != nil {
		return nil, blocked
	}
	lock := flock.New(t.Socket + ".heartbeat" + t.Pane)
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		if ctx.Err() != nil {
			return nil, t.blocked(PaneHeld, "is taking another message; try again")
		}
		return nil, t.blocked(tick.NoRoute, "cannot be locked: %v", err)
	}
	return lock, nil
}

// paste puts text into the box that v shows empty, and waits to see it there.
func (t Tmux) paste(ctx context.Context, v view, text string) error {
	if err := t.pasteIfUnchanged(ctx, v, text, newPasteRecord(t.Owner, text, text)); err != nil {
		return err
	}
	v = t.await(ctx, func(v view) bool { return v.Phase == InDialog || v.shows(text) })
	switch {
	case v.ours:
		return nil
	case v.shows(text):
		// The box shows a placeholder or only the end of the text, so record that instead.
		return t.setRecord(ctx, newPasteRecord(t.Owner, text, v.Input))
	case v.obstacle != nil:
		return v.obstacle
	}
	return t.blocked(UnknownScreen, "did not show our paste, so it was not submitted; look at the pane")
}

// submit presses Enter once, if the box holds our text and nothing else.
func (t Tmux) submit(ctx context.Context) error {
	t.settle(ctx)
	v := t.await(ctx, func(v view) bool { return v.Phase != Unrecognised })
	if v.obstacle != nil {
		return v.obstacle
	}
	if !v.ours {
		return t.blocked(tick.Draft, "lost our text from its input box before Enter; someone may be typing there")
	}
	if err := t.enterIfUnchanged(ctx, v); err != nil {
		return err
	}

	v = t.await(ctx, func(v view) bool { return v.Phase != Unrecognised && !v.ours })
	if v.ours {
		// The program may only be slow. A second Enter would then reach whatever comes next.
		return fmt.Errorf("tmux pane %s still shows the message after Enter; the next attempt will submit it", t.Pane)
	}
	if v.Phase != Unrecognised {
		// The error is ignored, because a leftover record can only match an identical draft.
		_ = t.setRecord(ctx, "")
	}
	t.awaitTurn(ctx)
	return nil
}

// awaitTurn keeps the next writer from finding the box empty and the turn not yet
// drawn. A turn that was refused, or very quick, is never seen, so the wait is short.
func (t Tmux) awaitTurn(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 4*cmp.Or(t.Settle, defaultSettle))
	defer cancel()
	t.await(ctx, func(v view) bool { return v.Phase == InTurn || v.Phase == InDialog })
}

// await observes the pane until done is satisfied, the pane becomes unusable or
// time runs out. It returns the last complete observation.
func (t Tmux) await(ctx context.Context, done func(view) bool) view {
	ctx, cancel := context.WithTimeout(ctx, redrawTimeout)
	defer cancel()
	v := t.observe(ctx)
	for v.usable && !done(v) {
		clock.Sleep(ctx, pollInterval)
		next := t.observe(ctx)
		if ctx.Err() != nil {
			break
		}
		v = next
	}
	return v
}

func (t Tmux) settle(ctx context.Context) { clock.Sleep(ctx, cmp.Or(t.Settle, defaultSettle)) }

// blocked returns an error whose detail starts with the pane's name.
func (t Tmux) blocked(reason tick.Reason, format string, args ...any) *BlockedError {
	return &BlockedError{Reason: reason, Detail: "tmux pane " + t.Pane + " " + fmt.Sprintf(format, args...)}
}

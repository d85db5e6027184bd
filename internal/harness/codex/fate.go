package codex

import (
	"fmt"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	// moment is how long a host may take to drop a thread that it is closing, or
	// to load it again: a rewind does both.
	moment = 5 * time.Second
	// relaunch is how long a terminal may take to find a daemon that was restarted.
	relaunch = 30 * time.Second
)

// within reports whether t is less than d away. A step of the clock can put t
// in the future, and must not stretch a short wait into a long one.
func (s scene) within(d time.Duration, t time.Time) bool { return s.now.Sub(t).Abs() < d }

func (s scene) closing() bool { return s.within(moment, s.note.Closed) }

// fate says what became of a thread that no host runs. It is a quit only on
// evidence, because nobody is told of a quit.
func (s scene) fate() harness.Observation {
	absent := func(reason tick.Reason, what string) harness.Observation {
		detail := fmt.Sprintf("%s; carry on with `codex resume %s`", what, s.owner.ID)
		return harness.Observation{Presence: tick.Presence{Activity: tick.Absent, Reason: reason, Detail: detail}}
	}
	n, closed := s.note, !s.note.Closed.IsZero()
	hostLives := s.owner.SharesProcess(s.host.session(s.owner.ID))
	switch {
	case s.closing():
		return harness.Observation{Presence: harness.InTransition(n.Closed, "Codex is closing or reloading the thread")}
	case n.crashed():
		return absent(tick.ProcessEnded, "the conversation's terminal was killed or hung up")
	case closed && n.deserted():
		return absent(tick.Quit, "the conversation was quit")
	case !hostLives && n.attended() && s.within(relaunch, n.Closed):
		return harness.Observation{Presence: harness.InTransition(n.Closed, "the Codex daemon is restarting")}
	case !hostLives && n.attended():
		sight := absent(tick.ProcessEnded, "")
		sight.Detail = "the Codex daemon has ended, and the terminal waits for it; run `codex app-server daemon start`"
		return sight
	case !hostLives && s.owner.PID != 0:
		return absent(tick.ProcessEnded, fmt.Sprintf("the process of %s has ended", s.owner.Session))
	case !closed || !n.attended():
		return absent(tick.ProcessEnded, "Codex has closed the thread, perhaps because it was quit")
	}
	if next, found := s.successor(); found {
		moved := s.host.owner(next)
		moved.Address[keyFollows] = s.owner.ID
		return harness.Observation{MovedTo: &moved}
	}
	return absent(tick.Quit, "the terminal has left the conversation")
}

// successor returns the thread that /new or /clear put in the owner's place.
// Codex records no link, so it is the newest that was begun in the same folder
// after the human last spoke to the owner, if there is only one terminal.
func (s scene) successor() (next thread, found bool) {
	fresh := slices.DeleteFunc(s.others(), func(t thread) bool {
		fromTerminal := t.Originator == "" || t.Originator == "codex-tui"
		return !fromTerminal || t.ForkedFrom != "" || t.Dir != "" && !proc.SameFile(t.Dir, s.site.Dir) || t.ID < s.owner.ID
	})
	if len(fresh) == 0 || len(s.note.Terminals) != 1 {
		return next, false
	}
	if s.host.daemon != nil && !slices.Equal(s.host.home.clients(s.site.Dir), s.note.Terminals) {
		return next, false
	}
	next = slices.MaxFunc(fresh, func(a, b thread) int { return created(a.ID).Compare(created(b.ID)) })
	return next, created(next.ID).After(lastSpoken(s.owner.ID, s.owner.Address[keyLog]))
}

// mayBeLeft reports whether a loaded thread may have lost its terminal, and
// since when. The only proof is that the host then drops it, and each message
// would put that off. So in doubt, beats wait for as long as that takes.
func (s scene) mayBeLeft(t thread) (since time.Time, doubt bool) {
	since = lastWrite(t.Log)
	next, replaced := s.successor()
	switch {
	case replaced:
		if made := created(next.ID); made.After(since) {
			since = made
		}
	case s.note.deserted() && len(s.host.home.clients(s.site.Dir)) == 0:
	case t.unread && (len(s.others()) > 0 || len(s.note.Terminals) != 1):
	case s.host.daemon == nil && len(s.others()) > 0: // only the daemon knows what was read
	default:
		return since, false
	}
	return since, s.within(s.settings.unloadDelay()+moment, since)
}

package codex

import (
	"fmt"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	// settleTime is how long a host may take to unload a thread that it is closing, or
	// to load it again. A rewind does both.
	settleTime = 5 * time.Second
	// restartTime is how long a terminal may take to find a daemon that was restarted.
	restartTime = 30 * time.Second
)

func (s snapshot) closing() bool { return clock.Within(s.now, s.state.Closed, settleTime) }

// explainUnloaded says why no host runs the owner's thread. It reports a quit only
// on positive evidence, because a quit raises no alert.
func (s snapshot) explainUnloaded() harness.Observation {
	absent := func(reason tick.Reason, what string) harness.Observation {
		return harness.Observation{Presence: harness.Presence(tick.Absent, reason, "%s; carry on with `codex resume %s`", what, s.owner.ID)}
	}
	state, closed := s.state, !s.state.Closed.IsZero()
	hostAlive := s.owner.SharesProcess(s.host.Session(s.owner.ID))
	switch {
	case s.closing():
		return harness.Observation{Presence: harness.InTransition(state.Closed, "Codex is closing or reloading the thread")}
	case state.crashed():
		return absent(tick.ProcessEnded, "the conversation's terminal was killed or hung up")
	case closed && state.lostTerminal():
		return absent(tick.Quit, "the conversation was quit")
	case !hostAlive && state.hasTerminal() && clock.Within(s.now, state.Closed, restartTime):
		return harness.Observation{Presence: harness.InTransition(state.Closed, "the Codex daemon is restarting")}
	case !hostAlive && state.hasTerminal():
		return harness.Observation{Presence: harness.Presence(tick.Absent, tick.ProcessEnded,
			"the Codex daemon has ended, and the terminal waits for it; run `codex app-server daemon start`")}
	case !hostAlive && s.owner.PID != 0:
		return absent(tick.ProcessEnded, fmt.Sprintf("the process of %s has ended", s.owner.Session))
	case !closed || !state.hasTerminal():
		return absent(tick.ProcessEnded, "Codex has closed the thread, perhaps because it was quit")
	}
	if next, found := s.successor(); found {
		moved := s.host.owner(next)
		moved.Address[keyReplaced] = s.owner.ID
		return harness.Observation{MovedTo: &moved}
	}
	return absent(tick.Quit, "the terminal has left the conversation")
}

// successor returns the thread that /new or /clear put in the owner's place. Codex
// records no link between them. So if there is only one terminal, the successor is
// the newest thread that was created in the same folder after the user's last
// prompt to the owner.
func (s snapshot) successor() (next thread, found bool) {
	candidates := slices.DeleteFunc(s.others(), func(t thread) bool {
		fromTerminal := t.Originator == "" || t.Originator == "codex-tui"
		return !fromTerminal || t.ForkedFrom != "" || t.Dir != "" && !files.Same(t.Dir, s.site.Dir) || t.ID < s.owner.ID
	})
	if len(candidates) == 0 || len(s.state.Terminals) != 1 {
		return next, false
	}
	if s.host.daemon != nil && !slices.Equal(s.host.home.clients(s.site.Dir), s.state.Terminals) {
		return next, false
	}
	next = slices.MaxFunc(candidates, func(a, b thread) int { return createdAt(a.ID).Compare(createdAt(b.ID)) })
	return next, createdAt(next.ID).After(lastUserPrompt(s.owner.ID, s.owner.Address[keyLog]))
}

// mayBeAbandoned reports whether a loaded thread may have lost its terminal, and
// since when. The only proof is that the host unloads it after a delay, and every
// message restarts that delay. So while there is doubt, beats wait the delay out.
func (s snapshot) mayBeAbandoned(t thread) (since time.Time, doubt bool) {
	since = files.ModTime(t.Log)
	next, replaced := s.successor()
	switch {
	case replaced:
		if made := createdAt(next.ID); made.After(since) {
			since = made
		}
	case s.state.lostTerminal() && len(s.host.home.clients(s.site.Dir)) == 0:
	case t.unread && (len(s.others()) > 0 || len(s.state.Terminals) != 1):
	case s.host.daemon == nil && len(s.others()) > 0: // only the daemon knows what was read
	default:
		return since, false
	}
	return since, clock.Within(s.now, since, s.settings.unloadDelay()+settleTime)
}

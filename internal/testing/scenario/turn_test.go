package scenario

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// A turn is one prompt and the model's work on it, as the conversation's log has it.
type turn struct {
	stamp   tick.Stamp
	speaker harness.Speaker
	id      string
	text    string // with what our hook added
	// The oracle notes whether it was a current message, whether it moved the tick,
	// and on which date it began.
	ours, counts bool
	date         string
	// On the awake clock. A turn that calls a tool does so every callTime.
	began, ends time.Duration
	slow, loops bool
	silent      bool // the model call hangs
	refusal     string
	err         tick.TurnError
	interrupted bool
	ended       bool
	unasked     int // replies that another tool's hook has asked for after the end
}

const (
	callTime    = 30 * time.Second
	replyTokens = 1000
)

// replies counts the model's responses up to now.
func (u *turn) replies(now time.Duration) (n int) {
	if u.loops {
		n = int((min(now, u.ends) - u.began) / callTime)
	} else if u.slow && !u.silent {
		n = 1
	}
	if u.ended && u.refusal == "" && u.err.Reason == "" && !u.interrupted {
		n++
	}
	return n + u.unasked
}

func cost(replies int) tick.Tokens {
	n := int64(replies)
	return tick.Tokens{Input: 100 * n, Cached: 890 * n, Output: 10 * n}
}

// prompt begins a turn, unless a hook stops it. It ends the turn too, if that is quick.
func (t *conversation) prompt(text string, speaker harness.Speaker) {
	w := t.world
	stamp, _ := tick.FindStamp(text)
	if speaker != harness.Human {
		t.got[string(stamp.Kind)]++
	}
	if stamp.Kind == tick.Beat {
		t.lastBeat = text
	}
	t.turns++
	u := &turn{stamp: stamp, speaker: speaker, id: fmt.Sprint(t.turns), began: w.now.Awake, ends: w.now.Awake}
	hooked := t.emit(harness.Event{Kind: harness.Prompted, Text: text, Turn: u.id}, speaker)
	stopped := hooked.Stop
	if stamp.Kind == tick.Job {
		u.text = text + "\n" + hooked.Context
	}
	w.observer.arrived(t, u, stopped)
	if stopped {
		return
	}
	if t.swallows != "" && speaker != harness.Human {
		if t.swallows == "aloud" {
			u.refusal = "the notes hook stopped it"
			t.keep(u)
		}
		w.observer.swallowed(t, u)
		return
	}

	t.keep(u)
	t.got["turn"]++
	if stamp.Kind == tick.Beat {
		t.read = append(t.read, text)
	} else {
		t.obey(text)
	}
	t.open = u
	if u.err = t.failure(); u.err.Reason == "" && speaker != harness.Human {
		u.ends, u.loops, u.silent = u.began+max(t.lasts, t.loops, t.mute), t.loops > 0, t.mute > 0
		u.slow, t.lasts = u.ends > u.began, 0
	}
	switch {
	case !u.slow:
		t.finish()
	case u.silent:
		t.become([]string{"hanging"})
	default:
		t.become([]string{"working"})
	}
}

func (t *conversation) failure() tick.TurnError {
	if t.limited.After(t.world.now.Wall) {
		return tick.TurnError{Problem: tick.Problem{Reason: tick.RateLimit, Detail: "the plan's limit is reached"}, RetryAt: t.limited}
	}
	return tick.TurnError{Problem: tick.Problem{Reason: t.fails, Detail: "the model said no"}}
}

// keep adds a turn to the log, of which only the end is ever read.
func (t *conversation) keep(u *turn) { t.log = append(t.log[max(0, len(t.log)-16):], u) }

// finish ends the open turn, and runs the hooks for that.
func (t *conversation) finish() {
	u := t.open
	if t.open, u.ended = nil, true; u.slow {
		t.become([]string{"idle"})
	}
	u.ends = t.world.now.Awake
	defer t.world.observer.ended(t, u)
	for !t.unhooked {
		end := harness.Event{Kind: harness.Answered, Turn: u.id, ListsTimers: true, Empty: t.empty, Reply: t.world.answer(u)}
		for _, timer := range t.timers {
			end.Timers = append(end.Timers, harness.Timer{Text: timer.text})
		}
		if u.interrupted {
			end = harness.Event{Kind: harness.Interrupted, Turn: u.id}
		} else if u.err.Reason != "" {
			end = harness.Event{Kind: harness.Failed, Turn: u.id, Failure: u.err}
		}
		more := t.emit(end, u.speaker).Continue
		if more == "" {
			break
		}
		t.obey(more)
	}
	u.unasked = t.prolonged
}

// TurnCursor and ReadTurn make the host a [harness.TurnReader].
func (host) TurnCursor(harness.Site, harness.Event) string { return "" }

func (h host) ReadTurn(_ context.Context, _ harness.Site, owner tick.Owner, w tick.Watch) tick.Progress {
	p, t := w.Progress, h.world.find(owner.Session)
	watched, _ := strconv.Atoi(w.ID)
	for _, u := range t.log {
		if u.id != w.ID {
			n, _ := strconv.Atoi(u.id)
			p.Over = p.Over || n > watched && u.refusal == ""
			continue
		}
		for ; p.Replies < u.replies(h.world.now.Awake); p.Replies++ {
			if u.loops {
				p.Called("Read", nil)
			}
		}
		p.Tokens, p.Refusal, p.Interrupted = cost(p.Replies), u.refusal, u.interrupted
		if u.err.Reason != "" {
			p.Error = u.err
		}
	}
	return p
}

func (h host) Usage(_ context.Context, e harness.Event) (harness.Usage, bool) {
	log := h.world.find(e.From.Session).log
	return harness.Usage{Tokens: cost(log[len(log)-1].replies(h.world.now.Awake))}, true
}

func (host) PromptHooks(harness.Site, tick.Owner) []string { return []string{"notes.sh"} }

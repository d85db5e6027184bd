package scenario

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/hook"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A conversation is a simulated conversation in one process.
type conversation struct {
	tick.Session
	world    *world
	label    string
	copyOf   []string // the ids whose history it holds
	movedTo  *conversation
	left     bool // its process runs another conversation now
	headless bool

	presence tick.Presence
	faults
	takes   time.Duration // each delivery
	lag     time.Duration // of the next message
	lasts   time.Duration // the next turn
	doubles bool          // the next message
	turns   int
	open    *turn
	log     []*turn
	inbox   []pending
	timers  []*pending
	delay   time.Duration // before a new timer first fires, beyond its cadence

	// What has happened since a story last asked.
	got         map[string]int
	read, shown []string // by the model, and by the human
	lastBeat    string
}

// faults are what is wrong with a conversation, its model or other tools' hooks.
// The human's own turns meet only a failure or a limit.
type faults struct {
	drops     bool          // it takes messages and loses them
	hangs     bool          // its route times out
	stubborn  bool          // it does not do as it is told
	fails     tick.Reason   // how its turns end, or ""
	limited   time.Time     // until when the plan's limit holds
	loops     time.Duration // each turn makes one call over and over
	mute      time.Duration // each call to the model hangs
	empty     bool          // each reply
	swallows  string        // "aloud" or "quietly": a hook stops each prompt
	unhooked  bool          // no hook runs at the end of a turn
	prolonged int           // further replies that a hook asks for after the end
}

// A pending is a prompt that is due at a time on the awake clock.
type pending struct {
	text string
	due  time.Duration
}

const timerLife = 7 * 24 * time.Hour

// open starts a conversation, in a new process if pid is 0.
func (w *world) open(label, id string, pid int) *conversation {
	if pid == 0 {
		w.pids++
		pid = w.pids
		w.processes[pid] = &process{started: fmt.Sprint(pid)}
	}
	t := &conversation{world: w, label: label, got: map[string]int{}, Session: tick.Session{ID: id, PID: pid, Started: w.processes[pid].started}}
	w.conversations = append(w.conversations, t)
	return t
}

func (w *world) find(s tick.Session) *conversation {
	for _, t := range slices.Backward(w.conversations) {
		if t.Is(s) {
			return t
		}
	}
	if w.past[s] == nil {
		w.fatalf("no conversation is %s", s)
	}
	return w.past[s]
}

func (t *conversation) live() bool { return !t.left && !t.world.registry.Ended(t.Session) }

func (t *conversation) emit(e harness.Event, speaker harness.Speaker) harness.Reply {
	e.From, e.Headless = tick.Owner{Session: t.Session}, t.headless
	t.world.speaker = speaker
	reply, err := hook.Handle(context.Background(), t.world.agent(), e)
	t.world.check(err)
	t.shown = append(t.shown, reply.Notice)
	t.obey(reply.Context)
	return reply
}

// obey does what a careful model would with an instruction.
func (t *conversation) obey(text string) {
	t.read = append(t.read, text)
	if t.stubborn {
		return
	}
	if strings.Contains(text, "delete that timer") {
		t.timers = nil
	}
	if _, rest, ok := strings.Cut(text, "----- text for the timer -----\n"); ok {
		text, _, _ = strings.Cut(rest, "\n----- end")
		t.timers = nil
		t.setTimer(text)
	}
}

func (t *conversation) setTimer(text string) {
	w := t.world
	t.timers = append(t.timers, &pending{text, w.now.Awake + w.agent().Settings.Schedule.Cadence() + t.delay})
	t.emit(harness.Event{Kind: harness.TimerSet, Timers: []harness.Timer{{Text: text, Expires: w.now.Wall.Add(timerLife)}}}, harness.Untold)
}

// work ends a turn whose time is up, or takes one waiting message if the conversation is free.
func (t *conversation) work() bool {
	w := t.world
	if !t.live() || w.processes[t.PID].stopped {
		return false
	}
	if t.open != nil && t.open.ends <= w.now.Awake && t.presence.Activity == tick.Working {
		t.finish()
		return true
	}
	if t.presence.Activity != tick.Idle {
		return false
	}
	if i := slices.IndexFunc(t.inbox, func(m pending) bool { return m.due <= w.now.Awake }); i >= 0 {
		text := t.inbox[i].text
		t.inbox = slices.Delete(t.inbox, i, i+1)
		t.prompt(text, harness.Machine)
		return true
	}
	for _, timer := range t.timers {
		if timer.due <= w.now.Awake {
			for timer.due <= w.now.Awake {
				timer.due += w.agent().Settings.Schedule.Cadence()
			}
			t.prompt(timer.text, harness.Scheduled)
			return true
		}
	}
	return false
}

// Name and Send make a conversation its own route.
func (*conversation) Name() string { return "inbox" }

func (t *conversation) Send(_ context.Context, m wake.Message) error {
	t.got["sent"]++
	t.world.observer.sent(t, m)
	if t.world.routeTime = t.takes; t.hangs {
		t.world.routeTime = t.world.agent().Settings.Timeout
		return context.DeadlineExceeded
	}
	if !t.drops {
		t.inbox = append(t.inbox, pending{m.Text, t.world.now.Awake + t.takes + t.lag})
	}
	if t.doubles {
		t.inbox = append(t.inbox, pending{m.Text, t.world.now.Awake + t.lag + time.Minute})
	}
	t.lag, t.doubles = 0, false
	return nil
}

// host is the simulated harness.
type host struct{ world *world }

func (host) Traits() harness.Traits {
	return harness.Traits{Name: "simulated", Routes: []string{"typed"}, Queues: true, Compactions: true}
}

func (h host) Look(_ context.Context, _ harness.Site, owner tick.Owner) harness.Observation {
	t := h.world.find(owner.Session)
	switch {
	case t.movedTo != nil:
		return harness.Observation{MovedTo: &tick.Owner{Session: t.movedTo.Session}}
	case t.left:
		return harness.Observation{Presence: tick.Presence{Activity: tick.Absent, Reason: tick.ProcessEnded}}
	}
	seen := t.presence
	if !seen.Progress.IsZero() {
		seen.Progress = h.world.now.Wall
	}
	return harness.Observation{Presence: seen}
}

func (h host) Route(_ context.Context, _ harness.Site, owner tick.Owner) (wake.Route, error) {
	return h.world.find(owner.Session), nil
}

func (h host) Speaker(context.Context, harness.Event) harness.Speaker { return h.world.speaker }

func (h host) Kinship(_ context.Context, owner tick.Owner, e harness.Event) tick.Kinship {
	from, o := h.world.find(e.From.Session), h.world.find(owner.Session)
	switch {
	case o.movedTo == from:
		return tick.Continuation
	case slices.Contains(from.copyOf, o.ID) || slices.Contains(o.copyOf, from.ID):
		return tick.Copy
	}
	return tick.Unrelated
}

func (h host) Conversations(context.Context, harness.Site) (live []tick.Owner, _ error) {
	for _, t := range h.world.conversations {
		if t.live() && !t.headless {
			live = append(live, tick.Owner{Session: t.Session})
		}
	}
	return live, nil
}

func (h host) Probes(string) bool { return h.world.agent().Settings.Route != "typed" }

func (host) TimerSteps(cron string) string { return "Set one timer for " + cron }

func (host) Caller() (tick.Owner, bool) { return tick.Owner{}, false }

// Revive only says that the harness can. The world does the reviving.
func (host) Revive(harness.Site, tick.Owner) (*exec.Cmd, error) { return nil, errors.ErrUnsupported }

package scenario

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/agent/schedule"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

func TestStories(t *testing.T) {
	words := map[string]func(*testscript.TestScript, bool, []string){}
	for word, do := range actions() {
		words[word] = func(ts *testscript.TestScript, _ bool, args []string) {
			w := worldOf(ts)
			for _, texts := range take(&w.checked) {
				*texts = nil
			}
			do(w, args)
			w.settle()
		}
	}
	for word, check := range checks() {
		words[word] = func(ts *testscript.TestScript, not bool, args []string) {
			if got, ok := check(worldOf(ts), args); ok == not {
				ts.Fatalf("at %s, found: %s", worldOf(ts).now.Wall.Format(time.RFC3339), got)
			}
		}
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: words, Setup: func(env *testscript.Env) error {
		env.Values[name] = newWorld(env.WorkDir, nil)
		return nil
	}})
}

func worldOf(ts *testscript.TestScript) *world {
	w := ts.Value(name).(*world)
	w.fatalf = ts.Fatalf
	return w
}

type action func(w *world, args []string)

// actions are the words that make something happen.
func actions() map[string]action {
	on := func(do func(t *conversation, args []string)) action {
		return func(w *world, args []string) { do(w.labelled(args[0]), args[1:]) }
	}
	return map[string]action{
		// The user. "add SETTING..." also opens the conversation A and starts both daemons.
		"add":  (*world).add,
		"edit": (*world).edit,
		"remove": func(w *world, _ []string) {
			w.check(manage.Remove(context.Background(), w.agent().Registry, name, false))
		},
		"arm": (*world).arm,
		"pause": func(w *world, args []string) {
			w.check(manage.Pause(context.Background(), w.agent(), w.duration(args)))
		},
		"unpause": func(w *world, _ []string) { _, _, err := manage.Resume(context.Background(), w.agent()); w.check(err) },
		"start":   func(w *world, args []string) { w.start(args[0]) },
		"crash":   (*world).crash,

		// The inbox. "send TEXT 2h" is a reminder, and "cancel" takes back the last message.
		"send":    func(w *world, args []string) { w.send(tick.BySend, args[0], w.duration(args[1:])) },
		"webhook": func(w *world, args []string) { w.send(tick.ByWebhook, args[0], 0) },
		"cancel": func(w *world, _ []string) {
			_, err := w.agent().Cancel(context.Background(), w.lastMessage)
			w.check(err)
		},
		"run": func(w *world, args []string) {
			job, err := w.agent().Job(args[0])
			w.check(err)
			_, err = w.agent().RunJob(context.Background(), job)
			w.check(err)
		},
		// "reply TEXT": what the model says from now on, to anyone.
		"reply": func(w *world, args []string) { w.answer = func(*turn) string { return args[0] } },

		// The clock. "clock" sets it before the story begins.
		"clock":  func(w *world, args []string) { w.now.Wall = w.time(args) },
		"after":  func(w *world, args []string) { w.wait(w.duration(args)) },
		"until":  func(w *world, args []string) { w.wait(w.time(args).Sub(w.now.Wall)) },
		"sleep":  func(w *world, args []string) { w.jump(w.duration(args), w.duration(args)) },
		"step":   func(w *world, args []string) { w.jump(w.duration(args), 0) },
		"reboot": func(w *world, args []string) { w.reboot(w.duration(args)) },

		"travel": func(w *world, args []string) {
			zone, err := time.LoadLocation(args[0])
			w.check(err)
			w.travel(zone)
		},

		// "outage ntfy 1h [KIND]": the channel fails every message, or those of one kind, for that long.
		"outage": func(w *world, args []string) {
			c := w.channels[args[0]]
			c.mended, c.refuses = w.now.Wall.Add(w.duration(args[1:])), alert.Kind(strings.Join(args[2:], ""))
		},

		// A conversation's life. "fork A B" and the like name the new one B.
		"open": func(w *world, args []string) { w.open(args[0], args[0], 0).begin(tick.Fresh) },
		"quit": on(func(t *conversation, _ []string) {
			t.emit(harness.Event{Kind: harness.Quit}, harness.Untold)
			delete(t.world.processes, t.PID)
		}),
		// Only a look shows this quit, and the process lives on.
		"leave": on(func(t *conversation, _ []string) {
			t.presence = tick.Presence{Activity: tick.Absent, Reason: tick.Quit}
		}),
		"fork":   on(func(t *conversation, args []string) { t.successor(args[0], args[0], 0, false).begin(tick.Forked) }),
		"resume": on(func(t *conversation, args []string) { t.successor(args[0], t.ID, 0, !t.live()).begin(tick.Resumed) }),
		"branch": on(func(t *conversation, args []string) { t.successor(args[0], args[0], t.PID, true).begin(tick.Forked) }),
		"clear":  on(func(t *conversation, args []string) { t.successor(args[0], args[0], t.PID, true).begin(tick.Cleared) }),
		"switch": on(func(t *conversation, args []string) {
			t.left = true
			t.world.open(args[0], args[0], t.PID).begin(tick.Resumed)
		}),
		"background": on(func(t *conversation, args []string) {
			t.movedTo = t.successor(args[0], args[0], 0, true)
			t.drops = true
		}),
		"headless":  on(func(t *conversation, args []string) { t.successor(args[0], t.ID, 0, false).headless = true }),
		"reuse-pid": on(func(t *conversation, _ []string) { t.world.processes[t.PID] = &process{started: "later"} }),
		"revivable": func(w *world, _ []string) {
			w.revival = func(t *conversation) { t.successor(t.label, t.ID, 0, true).begin(tick.Resumed) }
		},

		// What goes on in it.
		"say":     on(func(t *conversation, _ []string) { t.prompt("Hello.", harness.Human) }),
		"tell":    on(func(t *conversation, _ []string) { t.prompt("A task has finished.", harness.Machine) }),
		"compact": on(func(t *conversation, _ []string) { t.emit(harness.Event{Kind: harness.Compacted}, harness.Untold) }),
		// "paste A B": the human pastes B's last beat into A.
		"paste": on(func(t *conversation, args []string) { t.prompt(t.world.labelled(args[0]).lastBeat, harness.Human) }),
		"quote": on(func(t *conversation, _ []string) { t.prompt("Look at this:\n"+t.lastBeat, harness.Human) }),
		// "divert A B": what waits for A arrives in B.
		"divert":    on(func(t *conversation, args []string) { t.world.labelled(args[0]).inbox, t.inbox = t.inbox, nil }),
		"chat":      on((*conversation).chat),
		"is":        on((*conversation).become),
		"interrupt": on(func(t *conversation, _ []string) { t.open.interrupted = true; t.finish() }),
		// "limit A 5h": the plan's limit is reached, and lifts after that long.
		"limit": on(func(t *conversation, args []string) { t.limited = t.world.now.Wall.Add(t.world.duration(args)) }),
		// "next-turn A 3h": the next turn lasts that long.
		"next-turn": on(func(t *conversation, args []string) { t.lasts = t.world.duration(args) }),

		// "route A 20m": each delivery takes that long, and the message arrives at its end.
		"route": on(func(t *conversation, args []string) { t.takes = t.world.duration(args) }),

		// Its own timers.
		"lose-timer":   on(func(t *conversation, _ []string) { t.timers = nil }),
		"second-timer": on(func(t *conversation, _ []string) { t.setTimer(t.timers[0].text) }),
		"jitter":       on(func(t *conversation, args []string) { t.delay = t.world.duration(args) }),
	}
}

// edit writes the agent's file afresh, as its user would.
func (w *world) edit(settings []string) {
	text := "harness = \"simulated\"\nping = \"http://localhost/ping\"\ndir = '" + string(w.registry.Home) + "'\n"
	own := strings.Join(settings, "\n") + "\n"
	if !strings.Contains(own, "timezone") && !strings.Contains(own, "timer") {
		text += "timezone = \"UTC\"\n"
	}
	text += own
	w.check(w.registry.Home.Make())
	w.check(textfile.Replace(w.registry.Home.AgentFile(name), text))
	w.opened = nil
	for _, d := range w.daemons {
		if d != nil {
			d.poked = true
		}
	}
}

func (w *world) add(settings []string) {
	w.edit(settings)
	if gate := w.agent().Settings.Gate; gate != nil && w.gate == nil {
		w.check(os.Chmod(string(w.registry.Home)+"/"+gate[0], 0o700))
	}
	w.arm(nil)
	w.open("A", "A", 0).begin(tick.Fresh)
	w.start("scheduler")
	w.start("watchdog")
}

func (w *world) send(by tick.Trigger, text string, after time.Duration) {
	m := inbox.Message{Message: tick.Message{Trigger: by}, Text: text}
	if after > 0 {
		m.At = w.now.Wall.Add(after)
	}
	var err error
	w.lastMessage, err = w.agent().Accept(context.Background(), m)
	w.check(err)
}

// newResults returns those that have been put on record since the last call.
func (w *world) newResults() []inbox.Record {
	records := w.agent().Results().After(w.lastResult)
	if len(records) > 0 {
		w.lastResult = records[len(records)-1].Seq
	}
	return slices.DeleteFunc(records, func(r inbox.Record) bool { return r.Kind != tick.Job })
}

// crash kills a daemon or a conversation's process.
func (w *world) crash(args []string) {
	if w.daemons[args[0]] != nil {
		w.daemons[args[0]] = &loop{}
	} else {
		delete(w.processes, w.labelled(args[0]).PID)
	}
}

func (w *world) arm(args []string) {
	var req agent.Arming
	if len(args) > 0 {
		req.Owner = &tick.Owner{Session: w.labelled(args[0]).Session}
	}
	_, err := w.agent().Arm(context.Background(), req)
	w.check(err)
}

func (t *conversation) begin(origin tick.Origin) {
	t.emit(harness.Event{Kind: harness.Started, Origin: origin}, harness.Untold)
}

// successor opens a conversation with t's history.
func (t *conversation) successor(label, id string, pid int, takesTimers bool) *conversation {
	successor := t.world.open(label, id, pid)
	successor.copyOf, successor.lastBeat = append(slices.Clone(t.copyOf), t.ID), t.lastBeat
	if takesTimers {
		successor.timers, t.timers = t.timers, nil
	}
	t.left = t.left || pid == t.PID
	return successor
}

// chat has a human keep the conversation busy, with short breaths, for a while.
func (t *conversation) chat(args []string) {
	const turn, breath = 2 * time.Minute, 30 * time.Second
	w := t.world
	for range w.duration(args) / (turn + breath) {
		t.become([]string{"working"})
		w.wait(turn)
		t.become([]string{"idle"})
		t.prompt("And another thing.", harness.Human)
		w.settle()
		w.wait(breath)
	}
}

func (t *conversation) become(args []string) {
	now := t.world.now.Wall
	switch state := args[0]; state {
	case "idle":
		t.presence = tick.Presence{Since: now}
	case "working":
		t.presence = tick.Presence{Activity: tick.Working, Since: now, Progress: now}
	case "hanging":
		t.presence = tick.Presence{Activity: tick.Working, Since: now}
	case "blocked":
		t.presence = tick.Presence{Activity: tick.Obstructed, Reason: tick.Reason(args[1]), Since: now}
	case "unreadable":
		t.presence = tick.Presence{Activity: tick.Unseen, Reason: tick.Unreadable}
	case "failing":
		t.fails = tick.Reason(args[1])
	case "dropping":
		t.drops = true
	case "unreachable":
		t.hangs = true
	case "swallowing":
		t.swallows = args[1]
	case "looping":
		t.loops = t.world.duration(args[1:])
	case "mute":
		t.mute = t.world.duration(args[1:])
	case "empty":
		t.empty = true
	case "unhooked":
		t.unhooked = true
	case "prolonged":
		t.prolonged = 2
	case "stubborn":
		t.stubborn = true
	case "stopped":
		t.world.processes[t.PID].stopped = true
	case "well":
		t.faults, t.world.processes[t.PID].stopped = faults{}, false
	default:
		t.world.fatalf("a conversation cannot be %q", state)
	}
}

func (w *world) labelled(label string) *conversation {
	for _, t := range slices.Backward(w.conversations) {
		if t.label == label {
			return t
		}
	}
	w.fatalf("no conversation is called %s", label)
	return nil
}

func (w *world) duration(args []string) time.Duration {
	if len(args) == 0 {
		return 0
	}
	text, negative := strings.CutPrefix(args[0], "-")
	d, err := schedule.ParseDuration(text)
	w.check(err)
	if negative {
		return -d
	}
	return d
}

func (w *world) time(args []string) time.Time {
	t, err := time.Parse("2006-01-02T15:04Z07:00", args[0])
	w.check(err)
	return t
}

package alert

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/tick"
)

// A desk runs an outbox on a simulated clock, and keeps what each channel accepts.
type desk struct {
	*testing.T
	outbox     *Outbox
	start, now time.Time
	channels   Channels
	refuses    func(Message) bool
	ids        int
	got        map[string][]received // by channel
}

type received struct {
	Message
	at time.Duration
}

func newDesk(t *testing.T, notify ...string) *desk {
	t.Helper()
	d := &desk{T: t, start: stale().Time, now: stale().Time, got: map[string][]received{}}
	d.channels = Channels{Notify: append(notify, "ntfy://host/topic"), OnAlert: []string{"page"}, Cadence: 30 * time.Minute}
	d.outbox = NewMemoryOutbox(func() time.Time { return d.now })
	d.fail(false)
	return d
}

func (d *desk) fail(down bool) { d.refuses = func(Message) bool { return down } }

func (d *desk) put(a Alert) (id string) {
	d.ids++
	id = fmt.Sprint(d.ids)
	if err := d.outbox.Put(id, a); err != nil {
		d.Fatal(err)
	}
	d.wait(0)
	return id
}

func (d *desk) trouble(agent string, reason tick.Reason) string {
	return d.put(Alert{Agent: agent, Kind: Trouble, Verdict: "stale", Reason: reason, Detail: "no beat"})
}

func (d *desk) clear(agent string) string {
	return d.put(Alert{Agent: agent, Kind: AllClear, Verdict: "alive", Detail: "a beat has arrived"})
}

func (d *desk) wait(span time.Duration) {
	directory := func(string) Channels { return d.channels }
	for end := d.now.Add(span); ; {
		plan := d.outbox.Next(directory)
		for _, m := range plan.Send {
			if d.refuses(m) {
				d.outbox.Record(m, errors.New("refused"), directory)
				continue
			}
			d.outbox.Record(m, nil, directory)
			d.got[m.Channel] = append(d.got[m.Channel], received{m, d.now.Sub(d.start)})
		}
		switch {
		case len(plan.Send) > 0:
		case plan.Again.IsZero() || plan.Again.After(end):
			d.now = end
			return
		case !plan.Again.After(d.now):
			d.Fatalf("at %v the outbox spins", d.now.Sub(d.start))
		default:
			d.now = plan.Again
		}
	}
}

// expect checks the times and titles of all that a channel has accepted.
func (d *desk) expect(channel string, want ...string) {
	d.Helper()
	var got []string
	for _, m := range d.got[channel] {
		got = append(got, fmt.Sprint(m.at, " ", strings.Replace(m.Title(), " on "+host(), "", 1)))
	}
	if !slices.Equal(got, want) {
		d.Errorf("%s got\n%q, want\n%q", channel, got, want)
	}
}

func fleet(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("a%03d", i))
	}
	return names
}

func TestAlertsWithinSecondsAreOneMessageThatNamesTheAgents(t *testing.T) {
	d := newDesk(t)
	for _, name := range []string{"ada", "brian", "cleo"} {
		d.trouble(name, tick.NotArrived)
		d.wait(time.Second)
	}
	d.wait(57 * time.Second)
	d.trouble("dora", tick.NotArrived)
	d.wait(time.Minute)
	d.expect("ntfy", "4s 3 agents are stale", "1m2s dora is stale")
	d.expect("on_alert", "0s ada is stale", "1s brian is stale", "2s cleo is stale", "1m0s dora is stale")
	if body := d.got["ntfy"][0].Body(); !strings.HasPrefix(body, "ada, brian, cleo are stale (not-arrived). For ada: no beat\n") {
		t.Errorf("body = %q", body)
	}
}

func TestADeadSchedulerIsFourMessagesHoweverTheDeadlinesAreSpread(t *testing.T) {
	for _, cadence := range []time.Duration{time.Second, time.Minute, 30 * time.Minute, 24 * time.Hour} {
		d, names := newDesk(t), fleet(200)
		d.channels.Cadence = cadence
		d.put(Alert{Kind: Trouble, Subject: spool.Scheduler, Reason: "heartbeat-down", Agents: names})
		for _, name := range names {
			d.wait(cadence / 200)
			d.trouble(name, tick.NotSent)
		}
		d.wait(time.Minute)
		d.put(Alert{Kind: AllClear, Subject: spool.Scheduler})
		for _, name := range names {
			d.wait(min(cadence, time.Hour) / 200)
			d.clear(name)
		}
		d.wait(time.Minute)

		var titles []string
		for _, m := range d.got["ntfy"] {
			titles = append(titles, strings.Replace(m.Title(), " on "+host(), "", 1))
			if body := m.Body(); !strings.Contains(body, "a000, a001") || !strings.Contains(body, "a199") || len(body) > 2000 {
				t.Errorf("every %v: body = %q", cadence, body)
			}
		}
		want := []string{"The scheduler is down", "200 agents are stale", "The scheduler is running again", "200 agents have recovered"}
		if !slices.Equal(titles, want) || len(d.got["on_alert"]) != 402 {
			t.Errorf("every %v: %q, and %d objects", cadence, titles, len(d.got["on_alert"]))
		}
	}
}

func TestOnlyAlertsWithAKnownCauseWaitForTheRest(t *testing.T) {
	d := newDesk(t)
	for _, name := range fleet(5) {
		d.trouble(name, tick.RateLimit)
		d.wait(time.Minute)
	}
	d.trouble("other", tick.NotArrived)
	d.wait(time.Hour)
	d.expect("ntfy", "2s a000 is stale", "5m2s other is stale", "30m7s 4 agents are stale")
}

func TestALoneAgentNeverWaitsForOthers(t *testing.T) {
	d := newDesk(t)
	d.put(Alert{Kind: Trouble, Subject: spool.Scheduler, Reason: "heartbeat-down", Agents: []string{"a"}})
	for _, step := range []func(){func() { d.trouble("a", tick.NotSent) }, func() { d.trouble("a", tick.NotSent) }, func() { d.clear("a") }} {
		step()
		d.wait(time.Minute)
	}
	d.expect("ntfy", "0s The scheduler is down", "2s a is stale", "1m2s a is stale", "2m2s a has recovered")
}

func TestNewTroubleOvertakesARefusedAllClear(t *testing.T) {
	d := newDesk(t)
	d.refuses = func(m Message) bool { return strings.Contains(m.text(), "recovered") }
	d.trouble("a", tick.NotArrived)
	d.wait(time.Minute)
	refused := d.clear("a")
	d.wait(59 * time.Minute)
	d.trouble("a", tick.NotArrived)
	d.wait(time.Minute)
	d.fail(false)
	d.wait(48 * time.Hour)
	d.expect("ntfy", "2s a is stale", "1h0m2s a is stale")
	d.expect("on_alert", "0s a is stale", "1h0m0s a is stale")
	if at := d.outbox.Delivered("a", refused); !at.IsZero() {
		t.Errorf("the all-clear counts as delivered, at %v", at)
	}
}

func TestARefusedAlertHoldsUpNoOtherAgent(t *testing.T) {
	d := newDesk(t)
	poisoned := func(m Message) bool { return strings.Contains(m.text(), "poison") }
	d.refuses = poisoned
	d.trouble("poison", tick.NotArrived)
	d.wait(time.Hour)
	d.fail(true)
	d.trouble("a", tick.NotArrived)
	d.wait(3 * time.Second)
	d.refuses = poisoned
	d.wait(time.Hour)
	d.expect("ntfy", "1h0m7s a is stale")
}

func TestAChannelThatReturnsHearsWhatItMissedAndEndsOnTheTruth(t *testing.T) {
	d := newDesk(t)
	d.fail(true)
	missed := d.trouble("a", tick.NotArrived)
	d.wait(time.Hour)
	d.clear("a")
	d.wait(3 * time.Second)
	if at := d.outbox.Delivered("a", missed); !at.IsZero() {
		t.Errorf("delivered at %v, though every try failed", at)
	}
	d.fail(false)
	d.wait(time.Hour)
	d.expect("ntfy", "1h0m7s a has recovered")
	d.expect("on_alert", "1h0m5s a is stale", "1h0m5s a has recovered")
	if body := d.got["ntfy"][0].Body(); !strings.HasSuffix(body, "a on "+host()+" is stale.") {
		t.Errorf("body = %q", body)
	}
}

func TestOnlyWhatCorrectsAChannelIsRetriedPastADay(t *testing.T) {
	d := newDesk(t)
	d.trouble("recovers", tick.NotArrived)
	d.trouble("relapses", tick.NotArrived)
	d.wait(time.Minute)
	d.clear("relapses")
	d.wait(time.Minute)
	clear(d.got)
	d.fail(true)
	d.clear("recovers")
	d.trouble("relapses", tick.NotArrived)
	givenUp := d.trouble("new", tick.NotArrived)
	d.wait(40 * 24 * time.Hour)
	d.fail(false)
	d.wait(time.Hour)
	for channel, got := range map[string][]received{"ntfy": d.got["ntfy"], "on_alert": d.got["on_alert"]} {
		var words []string
		for _, m := range got {
			words = append(words, m.Alerts[0].Agent+" "+string(m.Kind()))
		}
		if slices.Sort(words); !slices.Equal(words, []string{"recovers all-clear", "relapses trouble"}) {
			t.Errorf("%s got %q", channel, words)
		}
	}
	if at := d.outbox.Delivered("new", givenUp); !at.IsZero() {
		t.Errorf("an alert that was given up on counts as delivered, at %v", at)
	}
}

func TestAnIncidentOfSeveralAgentsClosesWithTheLast(t *testing.T) {
	for _, target := range []string{"pagerduty://host/key", "pagerduty://host/key?dedup_key=mine"} {
		d := newDesk(t, target)
		d.trouble("a", tick.NotArrived)
		d.trouble("b", tick.NotArrived)
		for _, name := range []string{"a", "b"} {
			d.wait(time.Minute)
			d.clear(name)
		}
		d.wait(time.Minute)
		got := d.got["pagerduty"]
		if len(got) != 3 || len(got[0].batch.Threads) != 1 || len(got[1].batch.Threads) != 0 || !slices.Equal(got[0].batch.Threads, got[2].batch.Threads) {
			t.Errorf("%s got %+v", target, got)
		}
	}
}

func TestWhateverHappensEachChannelEndsOnTheTruth(t *testing.T) {
	for seed := range uint64(30) {
		d, random, names := newDesk(t, "pagerduty://host/key"), rand.New(rand.NewPCG(seed, 0)), fleet(4)
		down, truth := map[string]bool{}, map[string]Kind{}
		d.refuses = func(m Message) bool { return down[m.Channel] || down[m.Channel+string(m.Kind())] }
		for range 60 {
			switch name := names[random.IntN(len(names))]; random.IntN(4) {
			case 0:
				switched := []string{"ntfy", "on_alert", "pagerduty"}[random.IntN(3)] + []string{"", "", "all-clear"}[random.IntN(3)]
				down[switched] = !down[switched]
			case 1:
				truth[name] = Trouble
				d.trouble(name, []tick.Reason{tick.NotArrived, tick.NotSent, tick.Auth}[random.IntN(3)])
			default:
				if truth[name] == Trouble {
					truth[name] = AllClear
					d.clear(name)
				}
			}
			d.wait([]time.Duration{0, time.Second, time.Minute, time.Hour, 9 * time.Hour}[random.IntN(5)])
		}
		clear(down)
		d.wait(2 * time.Hour)

		for channel, got := range d.got {
			last, incidents := map[string]Alert{}, map[string]bool{}
			for _, m := range got {
				for _, a := range m.Alerts {
					if a.Time.Before(last[a.Agent].Time) {
						t.Fatalf("seed %d: %s got %+v after %+v", seed, channel, a, last[a.Agent])
					}
					last[a.Agent] = a
				}
				for _, thread := range m.batch.Threads {
					incidents[thread] = m.Kind() == Trouble
				}
			}
			troubled := false
			for name, a := range last {
				if troubled = troubled || a.Kind == Trouble; a.Kind != truth[name] {
					t.Fatalf("seed %d: the last word on %s is %+v", seed, channel, a)
				}
			}
			for thread, open := range incidents {
				if open && !troubled {
					t.Fatalf("seed %d: all have recovered, and %s is open", seed, thread)
				}
			}
		}
		if plan := d.outbox.Next(func(string) Channels { return d.channels }); !plan.Again.IsZero() {
			t.Fatalf("seed %d: something still waits", seed)
		}
	}
}

package tick

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// A bench is an agent whose first beat was answered at minute 0. Its cadence is
// 30 minutes, and its grace 60.
type bench struct {
	State
	policy Policy
	Facts
}

var epoch = Instant{Wall: time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC), Boot: "b", Awake: time.Hour}

func minute(n float64) Instant { return epoch.Add(time.Duration(n * float64(time.Minute))) }

func newBench() *bench {
	b := &bench{State: State{Secret: "s", Lease: Lease{Agent: "brian"}}, policy: Policy{Schedule: Every(30 * time.Minute), Grace: time.Hour}}
	b.Arm("amber-owl", b.at(0).Now.Instant)
	b.arrive(b.send(), nil)
	return b
}

func (b *bench) at(n float64) *bench {
	b.Now = Moment{Instant: minute(n)}
	return b
}

func (b *bench) send() Stamp {
	b.Did(Plan{Action: SendBeat}, b.policy, b.Facts)
	stamp, _ := b.IssueBeat(Full, b.Now.Instant)
	return stamp
}

func (b *bench) deliver() Stamp {
	stamp := b.send()
	b.BeginDelivery(stamp, Session{PID: 1}, 3*time.Hour, b.Now.Instant)
	return stamp
}

func (b *bench) arrive(stamp Stamp, failure *TurnError) {
	b.Admit(stamp, Owner{}, b.Now.Instant)
	b.EndTurn(Ending{Error: failure, Cost: &Tokens{Output: 100}}, b.policy, b.Now.Instant)
}

func (b *bench) failTwice() {
	b.arrive(b.at(30).send(), &TurnError{Problem: Problem{Reason: Auth}})
	b.arrive(b.at(60).send(), &TurnError{Problem: Problem{Reason: Auth}})
}

// meetLimit has the beat at minute 30 fail on a limit that lifts at minute 200.
func (b *bench) meetLimit() {
	b.arrive(b.at(30).send(), &TurnError{Problem{Reason: RateLimit}, minute(200).Wall})
}

func (b *bench) failOften() {
	for n := range 6 {
		b.arrive(b.at(float64(55+n)).send(), &TurnError{Problem: Problem{Reason: Auth}})
	}
}

func TestNext(t *testing.T) {
	const never, poll = -1, 1.0 / 6
	for _, tc := range []struct {
		name   string
		given  func(*bench)
		at     float64
		action Action
		reason Reason
		until  float64
	}{
		{"a beat is not yet due", func(*bench) {}, 10, Wait, "", 30},
		{"a beat is due", func(*bench) {}, 30, SendBeat, "", never},
		{"a request brings one early", func(b *bench) { b.Request(CauseWoken, "", minute(9)) }, 10, SendBeat, "", never},
		{"so does the flag alone", func(b *bench) { b.Ledger.Wanted = true }, 10, SendBeat, "", never},
		{"clearing the flag withdraws it", func(b *bench) { b.Restart(minute(9)); b.Ledger.Wanted = false }, 10, Wait, "", 30},
		{"news brings none", func(b *bench) { b.GateOpened("mail", minute(9)) }, 10, Wait, "", 30},
		{"the agent has its own timer", func(b *bench) { b.policy.OwnTimer = true }, 30, Wait, "", never},
		{"a timed pause", func(b *bench) { b.Pause(time.Hour, minute(5)) }, 30, Wait, "", 65},
		{"a quit", func(b *bench) { b.Leave() }, 30, Wait, "", never},

		{"an open turn", func(b *bench) { b.Presence.Activity = Working }, 30, HoldBeat, OpenTurn, 30 + poll},
		{"a dialog", func(b *bench) { b.Presence = Presence{Activity: Obstructed, Reason: Dialog} }, 30, HoldBeat, Dialog, 30 + poll},
		{"the owner has ended", func(b *bench) { b.Presence = Presence{Activity: Absent, Reason: ProcessEnded} }, 30, HoldBeat, ProcessEnded, 60},
		{"and the route does not need it", func(b *bench) { b.Presence.Activity, b.Detached = Absent, true }, 30, SendBeat, "", never},
		{"the route has just refused", func(b *bench) { b.Request(CauseRefused, "", minute(10)) }, 10, Wait, "", 10 + poll},

		{"a delivery has just begun", func(b *bench) { b.at(30).deliver(); b.Restart(minute(30)) }, 30, Wait, "", 30.5},
		{"a delivery outlasts the cadence", func(b *bench) { b.at(30).deliver() }, 60, HoldBeat, SlowDelivery, 60 + poll},
		{"its sender is frozen", func(b *bench) { b.at(30).deliver() }, 211, SendBeat, "", never},
		{"another sender was waiting", func(b *bench) {
			stamp := b.at(30).deliver()
			b.Contend()
			b.EndDelivery(stamp, nil, b.policy, b.at(60).Now)
		}, 60, Wait, "", 60 + 1.0/60},

		{"a failed beat waits for its retry", (*bench).failTwice, 61, Wait, "", 70},
		{"which comes before its slot", (*bench).failTwice, 70, SendBeat, "", never},
		{"or, after many, in place of it", (*bench).failOften, 90, SkipBeat, BackingOff, 120},
		{"an owed beat backs off too", func(b *bench) { b.failTwice(); b.Request(CauseOwed, "", minute(61)) }, 65, SkipBeat, BackingOff, 70},
		{"a limit is waited for", (*bench).meetLimit, 180, SkipBeat, BackingOff, 200.25},
		{"even after a restart", func(b *bench) { b.meetLimit(); b.Restart(minute(40)) }, 40, SkipBeat, BackingOff, 60},
		{"unless another turn succeeds", func(b *bench) { b.meetLimit(); b.EndTurn(Ending{}, b.policy, minute(40)) }, 40, SendBeat, "", never},
		{"and then a beat follows", (*bench).meetLimit, 200.25, SendBeat, "", never},
		{"a good turn ends the back-off", func(b *bench) { b.failTwice(); b.EndTurn(Ending{}, b.policy, minute(70)) }, 70, SendBeat, "", never},
		{"beats may be queued", func(b *bench) { b.Queues = true; b.at(30).send(); b.at(60).send(); b.at(90).send() }, 120, SkipBeat, Outstanding, 150},

		{"the gate is asked", func(b *bench) { b.Gate = GateUnasked }, 30, RunGate, "", never},
		{"and not twice", func(b *bench) { b.Gate = GateUnasked; b.BeginGate(Session{}, time.Hour, minute(30)) }, 30, Wait, "", 30.5},
		{"nor for more news than can be kept", func(b *bench) {
			b.Gate = GateUnasked
			b.GateOpened(strings.Repeat("x", maxNewsRunes), minute(1))
		}, 30, SendBeat, "", never},
		{"a shut gate spares the beat", func(b *bench) { b.Gate = GateShut }, 30, SpareBeat, NothingToDo, 60},
		{"or makes it a probe", func(b *bench) { b.Gate, b.CanProbe = GateShut, true }, 30, SendProbe, NothingToDo, never},
		{"unless news waits", func(b *bench) { b.Gate, b.CanProbe = GateShut, true; b.GateOpened("", minute(1)) }, 30, SendBeat, "", never},
		{"or the model is long unproven", func(b *bench) { b.Gate, b.CanProbe = GateShut, true }, 360, SendBeat, "", never},
		{"or the last beat was lost", func(b *bench) { b.Gate = GateShut; b.at(30).send() }, 60, SendBeat, "", never},
		{"or an incident is open", func(b *bench) { b.Gate, b.Incident = GateShut, minute(20) }, 30, SendBeat, "", never},
		{"the cap comes before the gate", func(b *bench) { b.Gate, b.policy.DailyTokens = GateUnasked, 100 }, 30, SpareBeat, TokenCap, 60},
	} {
		t.Run(tc.name, func(t *testing.T) {
			b := newBench()
			tc.given(b)
			before := fmt.Sprint(b.State)
			got := Next(b.State, b.policy, b.at(tc.at).Facts)
			var until time.Time
			if tc.until != never {
				until = minute(tc.until).Wall
			}
			if got.Action != tc.action || got.Reason != tc.reason || got.Until.Sub(until).Abs() > time.Millisecond {
				t.Errorf("got %+v, want action %d, reason %q, until %v", got, tc.action, tc.reason, until)
			}
			if fmt.Sprint(b.State) != before {
				t.Error("planning changed the state")
			}
		})
	}
}

func TestADeliveryExcusesSilenceOnlyIfItBeganInTime(t *testing.T) {
	fail := func(b *bench, at float64) { b.EndDelivery(b.at(at).deliver(), errors.New("no"), b.policy, b.Now) }
	for _, tc := range []struct {
		name  string
		given func(*bench)
		at    float64
		want  Verdict
	}{
		{"a hand-over is no turn", func(b *bench) { b.at(30).deliver() }, 30.5, Alive},
		{"a long one is", func(b *bench) { b.at(30).deliver() }, 150, Busy},
		{"but not past its timeout", func(b *bench) { b.at(30).deliver() }, 211, Stale},
		{"a retry within the grace", func(b *bench) { fail(b, 30); b.at(60).deliver() }, 150, Busy},
		{"a retry at the deadline", func(b *bench) { fail(b, 30); b.at(89.99).deliver() }, 90, Stale},
		{"the first beat after a stop", func(b *bench) { b.at(500).deliver() }, 510, Busy},
		{"the beat after one that was overtaken", func(b *bench) {
			stamp := b.at(30).deliver()
			b.Arm("amber-owl", minute(31))
			b.at(150).arrive(stamp, nil)
			b.EndDelivery(stamp, nil, b.policy, b.Now)
			b.deliver()
		}, 200, Busy},
		{"a test after a turn that ticked at its start", func(b *bench) {
			stamp := b.at(30).deliver()
			b.arrive(stamp, nil)
			b.EndDelivery(stamp, nil, b.policy, b.at(150).Now)
			b.BeginDelivery(b.Issue(Test, minute(150)), Session{}, time.Hour, minute(150))
		}, 200, Busy},
		{"a slow gate", func(b *bench) { b.BeginGate(Session{}, 3*time.Hour, minute(30)) }, 150, Busy},
		{"but not gate after gate with no beat", func(b *bench) {
			b.BeginGate(Session{}, 3*time.Hour, minute(30))
			b.EndGate(b.policy, b.at(150).Now)
			b.BeginGate(Session{}, 3*time.Hour, minute(150))
		}, 152, Stale},
		{"a slow success has time to arrive", func(b *bench) { b.EndDelivery(b.at(30).deliver(), nil, b.policy, b.at(150).Now) }, 150.5, Late},
		{"a slow failure has none", func(b *bench) { b.EndDelivery(b.at(30).deliver(), errors.New("no"), b.policy, b.at(150).Now) }, 150, Stale},
	} {
		b := newBench()
		tc.given(b)
		if j := Judge(b.State, b.policy, Presence{}, b.at(tc.at).Now); j.Verdict != tc.want {
			t.Errorf("%s: got %+v, want %s", tc.name, j, tc.want)
		}
	}
}

func TestNewsWaitsForABeatThatArrivesAndDoesNotFail(t *testing.T) {
	b := newBench()
	b.GateOpened("first", minute(1))
	beat := func(form Form, want ...string) Stamp {
		t.Helper()
		stamp, news := b.IssueBeat(form, b.Now.Instant)
		if !slices.Equal(news, want) {
			t.Fatalf("beat %d carries %q, want %q", stamp.N, news, want)
		}
		return stamp
	}
	beat(Full, "first") // and is lost
	b.GateOpened("first", minute(2))
	b.GateOpened("second", minute(3))
	b.arrive(beat(Probe), nil)
	b.arrive(beat(Short, "first", "second"), &TurnError{Problem: Problem{Reason: Auth}})
	b.arrive(beat(Short, "first", "second"), nil)
	if beat(Short); len(b.Requests) > 0 {
		t.Errorf("still saved: %+v", b.Requests)
	}
}

func TestTheListHoldsEachCauseOnce(t *testing.T) {
	b := newBench()
	for n := range 100 {
		b.Restart(minute(float64(n)))
		b.Request(CauseOwed, fmt.Sprint("hold ", n), minute(float64(n)))
	}
	if got := b.Waiting(); len(got) != 2 || got[1].Text != "hold 99" || !b.Ledger.Wanted {
		t.Errorf("waiting: %+v", got)
	}
	if b.send(); len(b.Waiting()) > 0 || b.Ledger.Wanted {
		t.Errorf("after a beat: %+v", b.Waiting())
	}
}

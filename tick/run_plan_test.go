package tick

import (
	"errors"
	"testing"
	"time"
)

func (b *bench) message(id string) Run {
	r, _ := b.Accept(Message{ID: id, Trigger: BySend}, b.Now.Instant)
	return r
}

func (b *bench) sendRun(r Run, result error) Stamp {
	r, _ = b.Inbox.Run(r.N)
	stamp := b.IssueRun(r, JobPolicy{}, b.Now.Instant)
	b.BeginDelivery(stamp, Session{PID: 1}, time.Minute, b.Now.Instant)
	b.EndDelivery(stamp, result, b.policy, b.Now)
	return stamp
}

func TestNextRun(t *testing.T) {
	for name, tt := range map[string]struct {
		given  func(b *bench)
		run    uint64
		reason Reason // for which the first run waits
	}{
		"the oldest goes first": {func(b *bench) { b.message("m-1"); b.message("m-2") }, 1, ""},
		"a reminder holds nothing up": {func(b *bench) {
			_, _ = b.Accept(Message{ID: "m-1", Trigger: BySend, At: minute(9).Wall}, b.Now.Instant)
			b.message("m-2")
		}, 2, NotDue},
		"a turn is not interrupted": {func(b *bench) { b.message("m-1"); b.Presence.Activity = Working }, 0, OpenTurn},
		"nor is a dialog":           {func(b *bench) { b.message("m-1"); b.Presence = Presence{Activity: Obstructed, Reason: Dialog} }, 0, Dialog},
		"a pause holds it":          {func(b *bench) { b.message("m-1"); b.Pause(0, b.Now.Instant) }, 0, ByUser},
		"a failed delivery waits":   {func(b *bench) { b.sendRun(b.message("m-1"), errors.New("no")) }, 0, SendFailed},
		"and is tried within 5 s":   {func(b *bench) { b.sendRun(b.message("m-1"), errors.New("no")); b.at(5 + 5.0/60) }, 1, ""},
		"the cap holds an event, and not the human": {func(b *bench) {
			b.policy.DailyTokens = 1
			_, _ = b.Accept(Message{ID: "m-1", Trigger: ByWebhook}, b.Now.Instant)
			b.message("m-2")
		}, 2, TokenCap},
	} {
		b := newBench().at(5)
		tt.given(b)
		why, _ := WhyWaits(b.State, b.policy, b.Facts, b.Inbox.Runs[0])
		if plan := Next(b.State, b.policy, b.Facts); plan.Run != tt.run || why.Reason != tt.reason {
			t.Errorf("%s: got %+v and %+v", name, plan, why)
		}
	}
}

func TestARunIsAdmittedOnceAndRefreshesNoTick(t *testing.T) {
	b := newBench().at(5)
	before, stamp := b.Tick, b.sendRun(b.message("m-1"), nil)
	first, second := b.Admit(stamp, Owner{}, b.Now.Instant), b.Admit(stamp, Owner{}, b.Now.Instant)
	if first.Outcome != Received || second.Outcome == Received || b.Tick != before {
		t.Errorf("got %+v, then %+v, and the tick %+v", first, second, b.Tick)
	}
}

func TestAFullInboxRefusesMessagesAndStillTakesJobs(t *testing.T) {
	b := newBench()
	for range MaxRuns {
		b.message("m-1")
	}
	if _, err := b.Accept(Message{Trigger: BySend}, b.Now.Instant); !errors.Is(err, ErrInboxFull) {
		t.Errorf("got %v", err)
	}
	if r := b.RunByHand("triage", b.Now.Instant); r.N != MaxRuns+1 {
		t.Errorf("got %+v", r)
	}
}

func TestABacklogAndTheBeatsTakeTurns(t *testing.T) {
	b := newBench()
	b.Detached = true
	b.at(5).sendRun(b.message("m-1"), nil)
	b.message("m-2")
	if plan := Next(b.State, b.policy, b.at(30).Facts); plan.Action != SendBeat {
		t.Fatalf("the beat waits for the inbox: %+v", plan)
	}
	b.arrive(b.send(), nil)
	if plan := Next(b.State, b.policy, b.at(60).Facts); plan.Action != SendRun {
		t.Errorf("the inbox waits for a second beat: %+v", plan)
	}
}

func TestALoginThatKeepsRefusingAMessageIsTroubleLongBeforeTheNextBeat(t *testing.T) {
	for cause, wantTrouble := range map[Reason]bool{Auth: true, RateLimit: false} {
		b := newBench().at(5)
		r := b.message("m-1")
		refuse := func() (warned, troubled bool) {
			b.EndReported(b.sendRun(r, nil), Ending{Error: &TurnError{Problem: Problem{cause, "no"}}}, b.policy, b.Now.Instant)
			_, warned = b.InboxWarning()
			_, troubled = b.MessageTrouble(b.policy, b.Now.Instant)
			return warned, troubled
		}
		if warned, troubled := refuse(); !warned || troubled {
			t.Errorf("%s, once: warning %v, trouble %v", cause, warned, troubled)
		}
		b.at(10)
		if warned, troubled := refuse(); !warned || troubled != wantTrouble {
			t.Errorf("%s, twice: warning %v, trouble %v", cause, warned, troubled)
		}
		b.EndReported(b.sendRun(r, nil), Ending{}, b.policy, b.Now.Instant)
		if why, warned := b.InboxWarning(); warned {
			t.Errorf("%s, after an answer: %v", cause, why)
		}
	}
}

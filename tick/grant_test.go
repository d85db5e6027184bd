package tick

import (
	"testing"
	"time"
)

func TestAMembershipCountsSleepAndIgnoresTheWallClock(t *testing.T) {
	m := Membership{Renewed: epoch, Length: 20 * time.Second}
	after := func(change func(*Instant)) Instant {
		now := epoch.Add(5 * time.Second)
		change(&now)
		return now
	}
	for name, tt := range map[string]struct {
		now  Instant
		want time.Duration
	}{
		"awake":       {after(func(*Instant) {}), 15 * time.Second},
		"a nap":       {after(func(i *Instant) { i.Asleep += 10 * time.Second }), 5 * time.Second},
		"a night":     {after(func(i *Instant) { i.Asleep += 8 * time.Hour }), 0},
		"set back":    {after(func(i *Instant) { i.Wall = i.Wall.Add(-time.Hour) }), 15 * time.Second},
		"set forward": {after(func(i *Instant) { i.Wall = i.Wall.Add(time.Hour) }), 15 * time.Second},
		"rebooted":    {after(func(i *Instant) { i.Boot = "next" }), 0},
	} {
		if got := m.Remaining(tt.now); got != tt.want {
			t.Errorf("%s: %v, want %v", name, got, tt.want)
		}
	}
}

func TestOnlyAGrantLetsAMessageLeaveOrCount(t *testing.T) {
	for name, tt := range map[string]struct {
		grant   Grant
		now     Instant
		verdict Verdict
		action  Action
		beat    Outcome
		timer   Outcome
	}{
		"held":           {Grant{Epoch: "e", Role: Owning}, epoch, Starting, SendBeat, Ticked, Ticked},
		"expired":        {Grant{Epoch: "e", Role: Owning}, minute(1), Unknown, Wait, Overtaken, Overtaken},
		"an older epoch": {Grant{Epoch: "d", Role: Owning}, epoch, Starting, Wait, Overtaken, Overtaken},
		"leaving":        {Grant{Epoch: "e", Role: Leaving}, epoch, Standby, Wait, Overtaken, Overtaken},
		"standing by":    {Grant{Epoch: "e", Role: StandingBy}, epoch, Standby, Wait, Overtaken, StaleBranch},
		"stranded":       {Grant{Epoch: "e", Role: Stranded}, epoch, Gone, Wait, Overtaken, Overtaken},
	} {
		s, p, now := State{Secret: NewSecret(), Lease: Lease{Agent: "brian"}}, Policy{Schedule: Every(time.Hour), Grace: time.Hour}, Moment{Instant: tt.now}
		s.Arm("prompt", epoch)
		tt.grant.Record.Generation = s.Lease.Generation
		s.Sharing = Sharing{true, Membership{Epoch: "e", Renewed: epoch, Length: 20 * time.Second}, tt.grant}

		verdict, action := Judge(s, p, Presence{}, now).Verdict, Next(s, p, Facts{Now: now}).Action
		beat, timer := s.Admit(s.Issue(Beat, epoch), Owner{}, tt.now).Outcome, s.Admit(s.TimerStamp(), Owner{}, tt.now).Outcome
		if verdict != tt.verdict || action != tt.action || beat != tt.beat || timer != tt.timer || s.Tick.At.IsZero() != (beat != Ticked) {
			t.Errorf("%s: got %s, %v, %v, %v, and a tick at %v", name, verdict, action, beat, timer, s.Tick.At.Wall)
		}
	}
}

package scenario

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/tick"
)

// The human knows nothing of ticks and incidents. They know what was wrong and since
// when, and what each channel has said. These are their complaints.

// deliveryTime is how long a channel that works may take to get an alert: the longest
// wait between two tries, and the gathering of alerts that come together.
const deliveryTime = 11*time.Minute + 30*time.Second

// An alarm is the last trouble or all-clear that was raised on the agent.
type alarm struct {
	alert.Alert
	at       time.Time
	troubles int // since the last all-clear
	// steppedBack is how far the clock has been set back since. After a reboot, nothing shows that.
	steppedBack time.Duration
}

// damped reports whether so much was said that further changes may wait.
func (a alarm) damped() bool { return a.troubles >= 4 }

func (o *oracle) raised(a alert.Alert) {
	o.review()
	switch a.Kind {
	case alert.Notice:
		if a.Reason == tick.TokenCap {
			o.capTold = o.date(o.now.Wall)
		}
		return
	case alert.AllClear:
		if o.alarm.Kind != alert.Trouble {
			o.fatalf("an all-clear with no alert")
		}
		if !o.mended || !o.spurned.IsZero() {
			o.fatalf("false all-clear: %s", a.Detail)
		}
		o.alarm = alarm{Alert: a, at: o.now.Wall}
	default:
		if !o.incident {
			o.fatalf("false alarm: an alert with no incident")
		}
		o.alarm, o.alerted = alarm{Alert: a, at: o.now.Wall, troubles: o.alarm.troubles + 1}, true
		o.tally.alerts++
	}
}

// wasTold checks that the watchdog has raised what it must have by now.
func (o *oracle) wasTold() {
	now, u := o.now.Wall, o.owner.open
	trouble := o.alarm.Kind == alert.Trouble
	switch {
	case o.daemons["watchdog"].step == nil || o.resting:
	case o.answered && trouble:
		o.fatalf("the human was not given the all-clear")
	case !o.owner.live() && !o.revives && o.alarm.Reason != tick.ProcessEnded && !o.alarm.damped():
		o.fatalf("untrue last word: the agent is dead, and the human last heard %q", label(o.alarm.Alert))
	case u != nil && u.ours && u.loops && u.replies(o.now.Awake) > 25 && o.alarm.Reason != tick.Looping && !o.alarm.damped() && now.After(o.calm.Add(2*time.Minute)):
		o.fatalf("silent loop: %d calls, and the human last heard %q", u.replies(o.now.Awake), label(o.alarm.Alert))
	case u != nil && u.ours && u.silent && o.now.Awake-u.began > 3*time.Hour+o.steppedBack+time.Minute && !trouble:
		o.fatalf("silent hang: the model has not answered for %s", o.now.Awake-u.began)
	case o.capped && o.capTold != o.date(now) && o.overspent():
		o.fatalf("silent overspending: the cap was passed")
	case o.busy() || !o.incident || now.Before(o.alertBy()):
	case !o.alerted && !o.alarm.damped():
		o.fatalf("silent outage: the human should have heard by %s", o.alertBy())
	case now.Sub(o.alarm.at) > day+time.Minute+o.alarm.steppedBack:
		o.fatalf("silent outage: the human was last reminded at %s", o.alarm.at)
	}
}

// lastWordsHold checks each channel that has had the time to catch up.
func (o *oracle) lastWordsHold() {
	scheduler, watchdog := o.daemons["scheduler"].step != nil, o.daemons["watchdog"].step != nil
	since := o.now.Wall.Add(-deliveryTime)
	if !scheduler && !watchdog || o.calm.After(since) {
		return
	}
	for name, c := range o.channels {
		if c.mended.After(since) {
			continue
		}
		says := func(subject spool.Subject) bool { return c.last[subject].Kind == alert.Trouble }
		if !o.resting && (says(spool.Watchdog) == watchdog || !o.ownTimer && says(spool.Scheduler) == scheduler) {
			o.fatalf("untrue last word on %s: of the watchdog %q, and of the scheduler %q",
				name, label(c.last[spool.Watchdog]), label(c.last[spool.Scheduler]))
		}
		// That the scheduler is dead is the one cause of the agent's silence.
		if o.alarm.at.After(since) || says(spool.Scheduler) && o.alarm.Reason == tick.NotSent {
			continue
		}
		heard, trouble := c.last[spool.Health], o.alarm.Kind == alert.Trouble
		// An alert that no try delivered in a day is left to the next reminder.
		if trouble && o.now.Wall.Sub(o.alarm.at) > day {
			continue
		}
		if says(spool.Health) != trouble || trouble && heard.Reason != o.alarm.Reason {
			o.fatalf("untrue last word on %s: %q, and it should be %q", name, label(heard), label(o.alarm.Alert))
		}
	}
}

// aliveNeedsTheModel asks for the verdict only if it must not be alive.
func (o *oracle) aliveNeedsTheModel() {
	const noticed = 90 * time.Second // 60 s, and a look on either side
	now := o.now.Wall
	spurned := !o.spurned.IsZero() && now.After(o.spurned.Add(noticed)) && now.After(o.calm.Add(noticed)) && !o.occupied
	if !spurned && !now.After(o.aliveUntil) {
		return
	}
	if j := o.agent().Observe(context.Background()).Judgement; j.Verdict == tick.Alive && (o.owner.open == nil || o.owner.open.silent) {
		o.fatalf("alive without the model: %s", j.Detail)
	}
}

// fewMessages checks what one outage has cost each channel. The changes are what has
// happened to it since: a day gone by, a boot, a further fault.
func (o *oracle) fewMessages(changes int) {
	for name, c := range o.channels {
		got := slices.DeleteFunc(take(&c.got), func(label string) bool { return strings.HasPrefix(label, string(alert.Notice)) })
		if len(got) > 6+2*changes {
			o.fatalf("a storm on %s: %v", name, got)
		}
		o.tally.messages += len(got)
		o.tally.refused, c.refused = o.tally.refused+c.refused, 0
	}
}

package tick

import "time"

// An Instant is a moment as three clocks saw it, which lets a later reader
// tell sleep, a clock step and a reboot from silence. Make one with [Now]; the
// zero Instant means "never".
type Instant struct {
	Wall   time.Time     `json:"wall"`
	Boot   string        `json:"boot"`      // changes at each boot
	Awake  time.Duration `json:"awake_ns"`  // spent awake since boot
	Asleep time.Duration `json:"asleep_ns"` // spent asleep since boot
}

// noise is how far the clocks may seem to part without having done so, because
// they are not read at the same moment.
const noise = time.Second

// On macOS only the wall clock is kept right, and the others part from it by one part in
// driftRatio at most. A usual crystal is five times better: a second in 14 hours.
const driftRatio = 10_000

// Now reads the machine's clocks.
func Now() Instant {
	awake, asleep := uptime()
	return Instant{Wall: time.Now().Round(0), Boot: bootID(), Awake: awake, Asleep: asleep}
}

// IsZero reports whether i means "never".
func (i Instant) IsZero() bool { return i.Wall.IsZero() }

// Add returns i after d more of time awake.
func (i Instant) Add(d time.Duration) Instant {
	i.Wall = i.Wall.Add(d)
	i.Awake += d
	return i
}

// Follows reports whether a came after b, where both lie before i. The wall
// clock is the last resort, because it may have been set back in between.
func (i Instant) Follows(a, b Instant) bool {
	switch {
	case a.IsZero() || b.IsZero():
		return !a.IsZero()
	case a.Boot == b.Boot:
		return a.Awake > b.Awake
	case a.Boot == i.Boot || b.Boot == i.Boot:
		return a.Boot == i.Boot
	}
	return a.Wall.After(b.Wall)
}

func (i Instant) latest(past ...Instant) (last Instant) {
	for _, then := range past {
		if i.Follows(then, last) {
			last = then
		}
	}
	return last
}

// Since returns the time spent awake between then and i. After a reboot the
// count starts at boot.
func (i Instant) Since(then Instant) time.Duration {
	if i.Boot != then.Boot {
		return i.Awake
	}
	return i.Awake - then.Awake
}

// Slept returns the time spent asleep between then and i, in this boot.
func (i Instant) Slept(then Instant) time.Duration {
	if i.Boot != then.Boot {
		return significant(i.Asleep)
	}
	return significant(i.Asleep - then.Asleep)
}

// Stepped returns how far the wall clock was set forward between then and i.
// Across a reboot that cannot be known, beyond that then was before the boot.
func (i Instant) Stepped(then Instant) time.Duration {
	if i.Boot != then.Boot {
		return min(0, i.booted().Sub(then.Wall))
	}
	step, elapsed := i.booted().Sub(then.booted()), i.Awake+i.Asleep-then.Awake-then.Asleep
	if step.Abs() < noise+elapsed.Abs()/driftRatio {
		return 0
	}
	return step
}

// Place returns where then lies on the wall clock as it is set at i. "Never" is
// the zero time.
func (i Instant) Place(then Instant) time.Time {
	if then.IsZero() {
		return time.Time{}
	}
	return then.Wall.Add(i.Stepped(then))
}

// Age returns how long ago then was, sleep included, whatever the clock was set to.
func (i Instant) Age(then Instant) time.Duration { return i.Wall.Sub(i.Place(then)) }

func (i Instant) booted() time.Time { return i.Wall.Add(-i.Awake - i.Asleep) }

func significant(d time.Duration) time.Duration {
	if d.Abs() < noise {
		return 0
	}
	return d
}

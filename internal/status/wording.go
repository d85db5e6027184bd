package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fvbommel/sortorder"

	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// This file holds what the terminal and the page must say alike.

// Verdicts returns every verdict, the most worrying first.
func Verdicts() []tick.Verdict {
	return []tick.Verdict{
		tick.Gone, tick.Stale, tick.Failing, tick.Unknown, tick.Blocked,
		tick.Late, tick.Busy, tick.Starting, tick.Alive, tick.Standby, tick.Paused,
	}
}

// Down reports whether the verdict, with its reason, calls for the human.
func (a *Agent) Down() bool {
	return a.Verdict == tick.Unknown || a.Verdict == tick.Gone || a.Verdict == tick.Failing || a.Verdict == tick.Stale || a.turnInTrouble()
}

// turnInTrouble reports whether the agent is busy with a turn that waiting will not mend.
func (a *Agent) turnInTrouble() bool {
	return a.Verdict == tick.Busy && (a.Reason == tick.Stuck || a.Reason == tick.Looping || a.Reason == tick.Overrun)
}

// A Tone is how good a piece of news is.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Neutral Tone = "neutral"
	Warn    Tone = "warn"
	Bad     Tone = "bad"
)

// Tone returns the tone of the agent's verdict.
func (a *Agent) Tone() Tone {
	switch {
	case a.Down():
		return Bad
	case a.Attention, a.Verdict == tick.Late, a.Verdict == tick.Blocked:
		return Warn
	case a.Verdict == tick.Alive:
		return Good
	}
	return Neutral
}

// TroubleFirst returns the agents, with those that need attention at the top.
// Among equals, worker-9 comes before Worker-20.
func (r Report) TroubleFirst() []*Agent {
	verdicts := Verdicts()
	rank := func(a *Agent) int {
		if a.Attention {
			return slices.Index(verdicts, a.Verdict) - len(verdicts)
		}
		return slices.Index(verdicts, a.Verdict)
	}
	agents := make([]*Agent, len(r.Agents))
	for i := range agents {
		agents[i] = &r.Agents[i]
	}
	slices.SortStableFunc(agents, func(a, b *Agent) int {
		return cmp.Or(rank(a)-rank(b), sortorder.NaturalCompare(strings.ToLower(a.Name), strings.ToLower(b.Name)))
	})
	return agents
}

// Headline sums the report up in a few words.
func (r Report) Headline() (string, Tone) {
	troubled, alive, all := 0, 0, len(r.Agents)
	for i := range r.Agents {
		if a := &r.Agents[i]; a.Attention {
			troubled++
		} else if a.Verdict == tick.Alive {
			alive++
		}
	}
	switch {
	case all == 0 && r.Healthy() && len(r.Machines) <= 1:
		return "There are no agents", Neutral
	case all == 1 && troubled == 1:
		return r.Agents[0].Name + " needs attention", Bad
	case troubled == 1:
		return fmt.Sprintf("1 of %d agents needs attention", all), Bad
	case troubled > 1:
		return fmt.Sprintf("%d of %d agents need attention", troubled, all), Bad
	case r.machinesHeadline() != "":
		return r.machinesHeadline(), Bad
	case !r.Healthy():
		return "This machine needs attention", Bad
	case len(r.Machines) > 1:
		return fmt.Sprintf("Nothing needs attention on %d machines", len(r.Machines)), Good
	case all == 1 && r.Agents[0].Verdict == tick.Standby:
		return r.Agents[0].Name + " is on standby here", Neutral
	case all == 1:
		return fmt.Sprintf("%s is %s", r.Agents[0].Name, r.Agents[0].Verdict), r.Agents[0].Tone()
	case alive == all:
		return fmt.Sprintf("All %d agents are alive", all), Good
	}
	return "No agent needs attention", Good
}

// Missing returns a problem for each daemon that is needed and not running.
func (d Daemons) Missing() []tick.Problem {
	var found []tick.Problem
	check := func(role unit.Daemon, d Daemon, loss string) {
		if !d.Down() {
			return
		}
		fix := fmt.Sprintf("run `watchdog install`, or `%s run`", role)
		if d.State == daemon.Frozen {
			fix = "run `watchdog restart`"
		}
		found = append(found, tick.Problem{Reason: tick.Reason(fmt.Sprintf("%s-%s", role, d.State)), Detail: loss + "; " + installed.Spell(fix)})
	}
	check(unit.Heartbeat, d.Heartbeat, "no beats are sent")
	check(unit.Watchdog, d.Watchdog, "no wakes or alerts are sent")
	return found
}

func (o Owner) String() string {
	return "session " + tick.Session{ID: o.Session, PID: o.PID}.String()
}

// Relative writes "4 min ago", "in 26 min", "now", or "never" for no time.
func Relative(t Time, now time.Time) string {
	switch d := t.Sub(now); {
	case t.IsZero():
		return "never"
	case d.Abs() < time.Second:
		return "now"
	case d < 0:
		return tick.Span(-d) + " ago"
	default:
		return "in " + tick.Span(d)
	}
}

// Count writes "1 wake" or "3 wakes".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Compact writes a count in at most four characters: 950, 9.5k, 950k, 1.2M.
func Compact(n int64) string {
	const units = "kMGTPE"
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	value, unit := float64(n)/1000, 0
	for ; value >= 999.5; unit++ {
		value /= 1000
	}
	if value < 9.95 {
		return fmt.Sprintf("%.1f%c", value, units[unit])
	}
	return fmt.Sprintf("%.0f%c", value, units[unit])
}

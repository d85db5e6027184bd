package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/tick"
)

// A Fact is one labelled line about an agent.
type Fact struct{ Label, Text string }

// Facts returns what is known of the agent beyond its verdict and warnings.
func (a *Agent) Facts(now time.Time) (facts []Fact) {
	add := func(label, format string, args ...any) {
		facts = append(facts, Fact{label, fmt.Sprintf(format, args...)})
	}
	when := func(label string, t Time) {
		if t.IsZero() {
			add(label, "none yet")
		} else {
			add(label, "%s, at %s", Relative(t, now), Clock(t.Time, now))
		}
	}
	if a.Harness != "" {
		add("harness", "%s, %s", a.Harness, a.Schedule)
	}
	if a.Generation == 0 {
		return facts
	}
	add("generation", "%d, with the prompt %s", a.Generation, a.Prompt)
	if a.Owner != nil {
		add("owner", "%s", a.Owner)
	} else {
		add("owner", "no session is named")
	}
	if a.place != "" {
		add("runs", "%s; %s", a.place, installed.Spell("`heartbeat attach "+a.Name+"` opens it"))
	}
	if !a.Revived.IsZero() {
		when("revived", a.Revived)
	}
	when("last tick", a.LastTick)
	when("last answer", a.LastAnswer)
	if !a.NextBeat.IsZero() {
		when("next beat", a.NextBeat)
	}
	if !a.RetryAt.IsZero() {
		when("limit lifts", a.RetryAt)
	}
	if !a.StaleAt.IsZero() {
		when("deadline", a.StaleAt)
	}
	if t := a.TokensToday; t != nil {
		add("tokens today", "%s: %s input, %s cached, %s output", Compact(t.Total()), Compact(t.Input), Compact(t.Cached), Compact(t.Output))
	} else {
		add("tokens today", "not known")
	}
	for _, j := range a.Jobs {
		add("job", "%s: %s", j.Name, j.Sentence(now))
	}
	if inbox := a.Inbox.Sentence(now); inbox != "" {
		add("inbox", "%s", inbox)
	}
	if a.Incident != nil {
		add("incident", "%s", a.Incident.Sentence(now))
	}
	for _, s := range slices.Backward(a.Strays) {
		add("stray", "%s: %s", s.Reason, s.Sentence(now))
	}
	return facts
}

// Clock writes t in the machine's time zone, with its date unless that is today's.
func Clock(t, now time.Time) string {
	if t = t.In(clock.Local()); t.Format(time.DateOnly) != now.In(clock.Local()).Format(time.DateOnly) {
		return t.Format("15:04 on 2 Jan")
	}
	return t.Format(time.TimeOnly)
}

// NextStep says what the human should do about an agent. The detail of most
// problems ends with their fix, so this adds what the detail cannot know.
func (r Report) NextStep(a *Agent) string { return installed.Spell(r.nextStep(a)) }

func (r Report) nextStep(a *Agent) string {
	recent := a.RecentStrays()
	switch missing := r.Daemons.Missing(); {
	case a.Verdict == tick.Paused && a.Reason == tick.ByUser:
		return fmt.Sprintf("`heartbeat resume %s` carries on", a.Name)
	case a.Verdict == tick.Paused:
		return "resume the conversation to carry on"
	case a.Reason == tick.NoMachine:
		return fmt.Sprintf("bring that machine back, or move the agent with `heartbeat arm %s --here`", a.Name)
	case a.Headless && a.Verdict == tick.Gone:
		return fmt.Sprintf("put the conversation's files back and run `heartbeat arm %s`, or start afresh with `heartbeat arm %[1]s --new`", a.Name)
	case a.Headless && a.turnInTrouble():
		return fmt.Sprintf("`heartbeat interrupt %s` stops the turn, and `heartbeat attach %[1]s` then shows it", a.Name)
	case a.Verdict == tick.Gone && a.revives && a.Incident != nil && !a.Incident.GaveUp && r.Daemons.Watchdog.State == daemon.Running:
		return fmt.Sprintf("the watchdog is reviving it; `watchdog log %s` shows each try", a.Name)
	case a.Verdict == tick.Gone:
		return fmt.Sprintf("resume the conversation, or give the heartbeat to another with `heartbeat arm %s --session ID`", a.Name)
	case a.Reason == tick.Unanswered:
		return fmt.Sprintf("let beats past what stops them, then check with `watchdog test-wake %s`", a.Name)
	case a.Verdict == tick.Failing && a.RetryAt.After(r.Time.Time) && len(missing) == 0:
		return fmt.Sprintf("wait; a beat follows when the limit lifts, %s, or sooner with `heartbeat now %s`", Relative(a.RetryAt, r.Time.Time), a.Name)
	case a.Verdict == tick.Failing:
		return fmt.Sprintf("fix the cause, then try a beat with `heartbeat now %s`", a.Name)
	case a.place != "" && !a.Headless && (a.Verdict == tick.Blocked || a.turnInTrouble()):
		return fmt.Sprintf("it runs %s, and `heartbeat attach %s` opens it; nothing is sent until it is free", a.place, a.Name)
	case a.Verdict == tick.Blocked, a.turnInTrouble():
		return "look at the conversation; nothing is sent until it is free"
	case a.Verdict != tick.Unknown && len(missing) > 0:
		return missing[0].Detail
	case a.Reason == tick.NotArrived, a.Reason == tick.SendFailed:
		return fmt.Sprintf("`watchdog test-wake %s` tries the route, and `watchdog doctor %[1]s` checks the rest", a.Name)
	case !a.Down() && has(a.Warnings, WorkTroubles()...):
		return fmt.Sprintf("the warning has the fix, and `watchdog log %s` shows each run", a.Name)
	case a.Down(), a.Verdict == tick.Late, a.Reason == tick.NoOwner, len(a.Warnings) > 0 && len(recent) == 0:
		return fmt.Sprintf("`watchdog doctor %s` names the fix for each broken link", a.Name)
	case len(recent) > 0:
		return recent[len(recent)-1].Fix()
	case a.Attention, !r.SettingsReadable():
		return "`watchdog doctor` names what needs attention"
	}
	return "none is needed"
}

// Detail returns all that the report knows about each of its agents.
func (r Report) Detail(style Style) string {
	const margin = indent + len("tokens today  ")
	p := newPrinter(style)
	label := func(text string) {
		p.padTo(indent)
		p.print(dim, text)
		p.padTo(margin)
	}
	fact := func(c colour, f Fact) {
		label(f.Label)
		p.wrap(c, margin, f.Text)
		p.endLine()
	}
	for _, a := range r.TroubleFirst() {
		p.wrap(bold, 0, a.Name)
		p.wrap(normal, 0, "is")
		p.wrap(a.Tone().colour(), 0, string(a.Verdict))
		if a.Reason != "" {
			p.wrap(normal, 0, "("+string(a.Reason)+")")
		}
		p.endLine()
		p.note(indent, normal, "", a.Detail)
		p.endLine()
		for _, f := range a.Facts(r.Time.Time) {
			fact(normal, f)
		}
		label("24 hours")
		p.strip(a.Strip[:])
		p.endLine()
		fact(normal, Fact{"daemons", r.Daemons.String()})
		for _, w := range a.Warnings {
			fact(yellow, Fact{"warning", string(w.Reason) + ": " + w.Detail})
		}
		fact(bold, Fact{"next step", r.NextStep(a)})
		p.endLine()
		p.legend(a.Strip[:])
	}
	p.footer(r, nil)
	return p.text.String()
}

package alert

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// These keep a message within what the strictest services accept.
const (
	maxDetail = 700
	maxNames  = 1200 // bytes, in all the lists of one message
	maxLines  = 6

	ellipsis = "…"
)

// A predicate ends a sentence about one agent, and about several.
type predicate struct{ one, many string }

func is(state string) predicate  { return predicate{"is " + state, "are " + state} }
func has(state string) predicate { return predicate{"has " + state, "have " + state} }

var needsAttention = predicate{"needs attention", "need attention"}

// byReason holds what the verdict alone would not say: a busy agent, or one with a
// notice, is mostly a healthy one.
var byReason = map[tick.Reason]predicate{
	tick.Looping:     is("repeating one tool call"),
	tick.Overrun:     is("taking too long over a turn"),
	tick.Unanswered:  is("getting beats that the model does not answer"),
	tick.Stuck:       is("stuck in a turn"),
	tick.TokenCap:    has("used up the day's tokens"),
	tick.BadSettings: has("settings that cannot be used"),
}

// predicate says how the alert's agent stands.
func (a Alert) predicate() predicate {
	switch {
	case a.Subject == spool.AgentFile && a.Kind == AllClear:
		return is("watched again")
	case a.Subject == spool.AgentFile:
		return is("no longer watched")
	case a.Kind == AllClear:
		return has("recovered")
	case a.Kind == Notice && slices.Contains([]tick.Reason{tick.OldGeneration, tick.WrongOwner, tick.Replay, tick.BadKey}, a.Reason):
		return has("a stale branch")
	case a.Kind == Notice && a.Reason == tick.Looping: // the turn is over, or it would be a trouble
		return predicate{"had a turn that looped", "had turns that looped"}
	case a.Kind == Notice && a.Reason == tick.Overrun:
		return predicate{"had a turn that took too long", "had turns that took too long"}
	}
	if p, ok := byReason[a.Reason]; ok {
		return p
	}
	switch verdict := tick.Verdict(a.Verdict); {
	case a.Kind == Notice && a.Reason != "":
		return has("a warning: " + string(a.Reason))
	case a.Kind == Notice || verdict == "" || verdict == tick.Alive:
		return needsAttention
	case verdict == tick.Unknown:
		return predicate{"cannot be checked", "cannot be checked"}
	case verdict == tick.Busy:
		return is("too busy to take a beat")
	}
	return is(a.Verdict)
}

// Title returns a plain sentence about the alert's subject, which fits on a lock screen.
func (a Alert) Title() string {
	where := " on " + host()
	about := func(subject, trouble, clear string) string {
		if a.Kind == AllClear {
			trouble = clear
		}
		return oneLine(subject + where + " " + trouble)
	}
	state := "is down"
	if strings.HasSuffix(string(a.Reason), "-frozen") {
		state = "is frozen"
	}
	switch a.subject() {
	case spool.Scheduler:
		return about("The scheduler", state, "is running again")
	case spool.Watchdog:
		return about("The watchdog", state, "is running again")
	case spool.ConfigFile:
		return about("config.toml", "cannot be used", "is in use again")
	case spool.AgentsFolder:
		return about("The folder of agents", "cannot be read", "can be read again")
	case spool.Health, spool.AgentFile:
	}
	name := cmp.Or(a.Agent, "Heartbeat")
	if a.Kind == Test {
		return oneLine("Test alert for " + name + where)
	}
	return about(name, a.predicate().one, a.predicate().one)
}

// subject also knows the first release's alerts about a daemon, which stand under
// the name of an agent.
func (a Alert) subject() spool.Subject {
	for _, daemon := range []spool.Subject{spool.Scheduler, spool.Watchdog} {
		if a.Subject == spool.Health && a.Verdict == "" && strings.Contains(a.Detail, string(daemon)+" run` is ") {
			return daemon
		}
	}
	return a.Subject
}

// Body returns the detail, then who, what and when. It makes sense without the
// title, and when a retry delivers it late.
func (a Alert) Body() string { return a.body(maxNames) }

func (a Alert) body(names int) string {
	who := host()
	if a.Agent != "" {
		who = a.Agent + " on " + who
	}
	lines := []string{a.detail()}
	if n := len(a.Agents); n == 1 {
		lines = append(lines, "This concerns "+oneLine(a.Agents[0])+".")
	} else if n > 1 {
		lines = append(lines, fmt.Sprintf("This concerns %d agents: %s.", n, list(a.Agents, names)))
	}
	return strings.TrimSpace(strings.Join(append(lines, facts(who, a.Verdict, string(a.Reason), a.when())), "\n"))
}

func (a Alert) detail() string { return cut(oneLine(a.Detail), maxDetail) }
func (a Alert) when() string   { return a.Time.In(clock.Local()).Format("2 Jan 15:04 MST") }

// Title is that of the one alert, or else counts the agents.
func (m Message) Title() string {
	names, p := agentsOf(m.Alerts), m.Alerts[0].predicate()
	if len(m.Alerts) == 1 {
		return m.Alerts[0].Title()
	}
	if slices.ContainsFunc(m.Alerts, func(a Alert) bool { return a.predicate() != p }) {
		p = needsAttention
	}
	if len(names) == 1 {
		return oneLine(names[0] + " on " + host() + " " + p.one)
	}
	return oneLine(fmt.Sprintf("%d agents on %s %s", len(names), host(), p.many))
}

// Body is that of the one alert, or else names the agents, with a line for each
// thing that is the matter.
func (m Message) Body() string {
	names := maxNames
	if m.size > 0 {
		names = min(names, m.size/3)
	}
	lines := []string{m.Alerts[0].body(names)}
	if len(m.Alerts) > 1 {
		newest := slices.MaxFunc(m.Alerts, func(a, b Alert) int { return a.Time.Compare(b.Time) })
		lines = append(summary(m.Alerts, names), facts(host(), newest.when()))
	}
	if len(m.Missed) > 0 {
		first := slices.MinFunc(m.Missed, func(a, b Alert) int { return a.Time.Compare(b.Time) })
		lines = append(lines, fmt.Sprintf("Not told before, from %s: %s.", first.when(), Message{Alerts: m.Missed[:m.missed()]}.Title()))
	}
	return strings.Join(lines, "\n")
}

// mention matches what chat services read as a call for everyone.
var mention = regexp.MustCompile(`(@)(all|channel|everyone|here)\b|(<)(users/)`)

// text returns the title and the body, for a notification service. A detail may quote
// the agent, so a mention in it is broken by a space of no width.
func (m Message) text() string {
	text := mention.ReplaceAllString(m.Title()+"\n"+m.Body(), "$1$3\u200b$2$4")
	if m.size > 0 && len(text) > m.size {
		return cut(text, m.size-len(ellipsis))
	}
	return text
}

// missed returns how many of the missed troubles one title can speak for.
func (m Message) missed() int {
	if m.Missed[0].Agent == "" {
		return 1
	}
	return len(m.Missed)
}

// summary returns a line for each verdict and reason, with the first agent's detail.
func summary(alerts []Alert, size int) (lines []string) {
	var groups [][]Alert
	for _, a := range alerts {
		i := slices.IndexFunc(groups, func(g []Alert) bool { return g[0].predicate() == a.predicate() && g[0].Reason == a.Reason })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], a)
	}
	var others []Alert
	if len(groups) > maxLines {
		groups, others = groups[:maxLines], slices.Concat(groups[maxLines:]...)
	}
	share := func(g []Alert) int { return size * len(g) / len(alerts) }
	for _, g := range groups {
		first, names := g[0], agentsOf(g)
		line, detail := names[0]+" "+first.predicate().one, ": "
		if len(names) > 1 {
			line, detail = list(names, share(g))+" "+first.predicate().many, ". For "+first.Agent+": "
		}
		if first.Reason != "" {
			line += " (" + string(first.Reason) + ")"
		}
		lines = append(lines, oneLine(line+detail+cut(first.detail(), maxDetail/len(groups))))
	}
	if len(others) > 0 {
		lines = append(lines, "See status for "+list(agentsOf(others), share(others))+".")
	}
	return lines
}

func agentsOf(alerts []Alert) (names []string) {
	for _, a := range alerts {
		names = append(names, a.Agent)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// list names as many as fit in size bytes, and at least one, and counts the rest.
func list(names []string, size int) string {
	fit, used := 1, len(names[0])
	for ; fit < len(names) && used+len(", ")+len(names[fit]) <= size; fit++ {
		used += len(", ") + len(names[fit])
	}
	text := oneLine(strings.Join(names[:fit], ", "))
	if fit < len(names) {
		text += fmt.Sprintf(" and %d more", len(names)-fit)
	}
	return text
}

func facts(facts ...string) string {
	return "(" + oneLine(strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ")) + ")"
}

func cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + ellipsis
}

func host() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "this machine")
}

// oneLine makes text safe in a header, an argument or a terminal.
func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)), " ")
}

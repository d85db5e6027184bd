package alert

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
)

// These keep a message within what the strictest services accept.
const (
	maxDetail = 700
	maxNames  = 1200 // bytes, in all the lists of one message
	maxLines  = 6

	ellipsis = "…"
)

// Body returns the detail, then who, what and when. It makes sense without the
// title, and when a retry delivers it late.
func (a Alert) Body() string { return Message{Alerts: []Alert{a}}.Body() }

func (a Alert) body(names int) string {
	who := host()
	if a.Agent != "" {
		who = a.Agent + " on " + who
	}
	lines := []string{a.detail()}
	_, aboutAnother := a.Subject.Machine()
	switch n := len(a.Agents); {
	case aboutAnother, a.Subject == spool.Cluster: // the agents only lend their channels
	case n == 1:
		lines = append(lines, "This concerns "+oneLine(a.Agents[0])+".")
	case n > 1:
		lines = append(lines, fmt.Sprintf("This concerns %d agents: %s.", n, list(a.Agents, names)))
	}
	return strings.TrimSpace(strings.Join(append(lines, facts(who, a.Verdict, string(a.Reason), a.when())), "\n"))
}

func (a Alert) detail() string { return cut(oneLine(a.Detail), maxDetail) }
func (a Alert) when() string   { return a.Time.In(clock.Local()).Format("2 Jan 15:04 MST") }

// Body is that of the one alert, or else names the agents, with a line for each
// thing that is the matter.
func (m Message) Body() string {
	if m.Kind() == Reply {
		return m.Alerts[0].replyBody(cmp.Or(m.size, maxReply))
	}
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
var mention = regexp.MustCompile(`(?i)(@)(\*{0,2}(?:all|channel|everyone|here|room|stream|topic))\b|(<)(users/|@&|at\b)`)

func unmention(text string) string { return mention.ReplaceAllString(text, "$1$3\u200b$2$4") }

// text returns the title and the body, for a notification service. A detail may quote
// the agent, so a mention in it is broken by a space of no width.
func (m Message) text() string {
	text := unmention(m.Title() + "\n" + m.Body())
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

// machineName is what the user calls this machine, if not by its host name.
var machineName atomic.Pointer[string]

// NameMachine sets the name by which alerts know this machine. With "", that is its host name.
func NameMachine(name string) { machineName.Store(&name) }

func host() string {
	if name := machineName.Load(); name != nil && *name != "" {
		return *name
	}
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

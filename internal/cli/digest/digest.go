// Package digest puts a night of an agent's work on one screen.
package digest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/tick"
)

// These keep a report within a screen, and within one notification.
const (
	maxItems = 6   // in a section
	maxItem  = 200 // cells
)

// Write returns the report on what an agent has done since a time.
func Write(a *agent.Agent, v agent.View, since time.Time) string {
	d := digest{agent: a, view: v, since: since, tallies: map[string]tally{}}
	d.readJournal()
	d.readResults()

	fmt.Fprintf(&d.text, "%s is %s. Since %s:\n", a.Name, v.Judgement.Verdict, d.clock(since))
	d.section("Waits on you", d.waitsOnYou(), "heartbeat room brief "+a.Name)
	d.section("Failed", d.lines(d.failed), "watchdog log "+a.Name)
	d.section("Said", d.lines(d.said), "watchdog log "+a.Name+" --replies")
	d.section("Ran", d.ran(), "watchdog log "+a.Name)
	d.section("Next", d.lines(d.next()), "heartbeat status "+a.Name)
	fmt.Fprintf(&d.text, "\nCost: %s.", d.cost())
	return d.text.String()
}

type digest struct {
	agent *agent.Agent
	view  agent.View
	since time.Time

	tallies      map[string]tally // by source
	failed, said []item           // newest first
	text         strings.Builder
}

type item struct {
	at   time.Time
	text string
}

// The sources besides jobs. No job's name has a space.
const beats, messages = "the beats", "the messages"

// A tally is what the runs of one source came to.
type tally struct {
	outcomes map[tick.RunOutcome]int
	tokens   int64
}

func (d *digest) count(source string, outcome tick.RunOutcome, cost *tick.Tokens) {
	t, known := d.tallies[source]
	if !known {
		t.outcomes = map[tick.RunOutcome]int{}
	}
	if t.outcomes[outcome]++; cost != nil {
		t.tokens += cost.Total()
	}
	d.tallies[source] = t
}

func (d *digest) readJournal() {
	recovered := ""
	err := d.agent.Journal.Scan(d.since, func(e journal.Entry) {
		switch {
		case e.Time.Before(d.since):
		case e.Event == journal.Answer:
			d.count(beats, tick.RunAnswered, e.Tokens)
		case e.Event == journal.Failed:
			d.count(beats, tick.RunFailed, e.Tokens)
		case e.Event == journal.Warning && e.Tokens != nil:
			d.count(beats, "stopped", e.Tokens)
		case e.Event == journal.Recovered:
			recovered = "until " + d.clock(e.Time) + ", "
		case e.Event == journal.Incident:
			d.failed, recovered = append(d.failed, item{e.Time, recovered + e.Detail}), ""
		}
	})
	if err != nil {
		d.failed = append(d.failed, item{d.view.Now.Wall, "the journal cannot be read: " + err.Error()})
	}
}

func (d *digest) readResults() {
	heard := map[string]bool{}
	for _, r := range slices.Backward(d.agent.Results().Since(d.since)) {
		switch {
		case r.Kind != tick.Job:
		case r.Trigger.IsMessage():
			d.count(messages, r.Outcome, r.Tokens)
		case r.Reason == tick.NothingToDo:
			d.count(r.Job, "skipped by its gate", nil)
		default:
			d.count(r.Job, r.Outcome, r.Tokens)
		}
		news, _ := inbox.News(r.Reply, d.agent.Settings.Quiet)
		switch {
		case r.IsSetback():
			d.failed = append(d.failed, item{r.Time, fmt.Sprintf("%s %s: %s", r.Job, r.Outcome, r.Detail)})
		case r.Kind == inbox.Report, r.Kind == tick.Test, r.Quiet, news == "", heard[news]:
		case r.Kind == tick.Beat && !r.ForHuman && !strings.Contains(news, " "): // the one word that beats ask for
		default:
			heard[news] = true
			d.said = append(d.said, item{r.Time, r.Source() + ": " + news})
		}
	}
	slices.SortStableFunc(d.failed, func(a, b item) int { return b.at.Compare(a.at) })
}

func (d *digest) waitsOnYou() (lines []string) {
	a, v := d.agent, d.view
	seen := status.Agent{Verdict: v.Judgement.Verdict, Problem: v.Judgement.Problem}
	if seen.Down() || seen.Verdict == tick.Blocked {
		lines = append(lines, installed.Spell(seen.Detail))
	}
	for _, j := range a.Settings.Jobs() {
		if why, bad := a.JobTrouble(j, v); bad {
			lines = append(lines, installed.Spell(why.Detail))
		}
	}
	if remark := v.State.Turns.Remark; v.Now.Place(remark.At).After(d.since) {
		lines = append(lines, installed.Spell(remark.Detail))
	}
	if a.Settings.Room != "" {
		lines = append(lines, briefing.Room(a).Awaiting()...)
	}
	return lines
}

func (d *digest) ran() (lines []string) {
	sources := slices.Sorted(maps.Keys(d.tallies))
	slices.SortStableFunc(sources, func(a, b string) int { return cmp.Compare(d.tallies[b].tokens, d.tallies[a].tokens) })
	for _, source := range sources {
		var parts []string
		t := d.tallies[source]
		for _, outcome := range slices.Sorted(maps.Keys(t.outcomes)) {
			parts = append(parts, fmt.Sprintf("%d %s", t.outcomes[outcome], outcome))
		}
		if t.tokens > 0 {
			parts = append(parts, status.Compact(t.tokens)+" tokens")
		}
		lines = append(lines, source+": "+strings.Join(parts, ", "))
	}
	if lines == nil {
		return []string{"nothing"}
	}
	return lines
}

func (d *digest) next() (items []item) {
	a, v := d.agent, d.view
	for _, j := range a.Settings.Jobs() {
		if due := tick.NextDue(v.State, a.JobPolicy(j), a.Facts(v)); !due.IsZero() {
			items = append(items, item{due, j.Name})
		}
	}
	for _, r := range v.State.Inbox.Runs {
		what := r.Job + " is in the inbox"
		if m, err := a.Texts().Load(r.Job); err == nil {
			what = r.Job + ": " + m.Text
		}
		items = append(items, item{r.Due, what})
	}
	slices.SortStableFunc(items, func(a, b item) int { return a.at.Compare(b.at) })
	return items
}

func (d *digest) cost() string {
	var total int64
	for _, t := range d.tallies {
		total += t.tokens
	}
	if total == 0 {
		return "no tokens were reported"
	}
	return status.Compact(total) + " tokens"
}

func (d *digest) clock(t time.Time) string {
	layout := "Mon 15:04"
	if t.Sub(d.view.Now.Wall).Abs() > 6*24*time.Hour {
		layout = "2 Jan 15:04"
	}
	return t.In(d.agent.Settings.Schedule.Location()).Format(layout)
}

func (d *digest) lines(items []item) (lines []string) {
	for _, it := range items {
		lines = append(lines, d.clock(it.at)+" "+it.text)
	}
	return lines
}

// section writes the first lines, and names the command that has the rest.
func (d *digest) section(title string, lines []string, rest string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintf(&d.text, "\n%s\n", title)
	for _, line := range lines[:min(len(lines), maxItems)] {
		fmt.Fprintf(&d.text, "- %s\n", ansi.Truncate(plain.Line(strings.Join(strings.Fields(line), " ")), maxItem, "…"))
	}
	if more := len(lines) - maxItems; more > 0 {
		d.text.WriteString(installed.Spell(fmt.Sprintf("- and %d more; see `%s`\n", more, rest)))
	}
}

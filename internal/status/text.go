package status

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/tick"
)

// The text is laid out for the usual terminal, and makes use of a wider one
// only as far as a sentence stays easy to read.
const minWidth, usualWidth, maxWidth = 60, 80, 110

// indent is the margin of the sentences under a row.
const indent = 2

func newPrinter(style Style) *printer {
	style.Width = min(max(cmp.Or(style.Width, usualWidth), minWidth), maxWidth)
	return &printer{Style: style}
}

// Table returns the report as a row for each agent, trouble first.
func (r Report) Table(style Style) string {
	p := newPrinter(style)
	p.headline(r)
	for _, missing := range r.Daemons.Missing() {
		p.note(0, boldRed, string(missing.Reason), missing.Detail)
	}
	p.endLine()
	if len(r.Agents) == 0 && r.Healthy() {
		p.wrap(normal, 0, installed.Spell("Add one with `heartbeat add NAME`."))
		p.endLine()
	}

	agents := r.TroubleFirst()
	shared := Shared(agents)
	t := newTable(agents, r.Time.Time, p.Width)
	t.header(p)
	for i, a := range agents {
		t.row(p, i)
		if a.Reason != "" || a.Down() || a.Verdict == tick.Standby {
			p.note(indent, a.Tone().colour(), string(a.Reason), a.Detail)
		}
		if a.Alerted() && !a.Down() { // or nothing would say why it needs attention
			p.note(indent, yellow, "incident", a.Incident.Sentence(r.Time.Time))
		}
		strays := a.RecentStrays()
		for _, stray := range strays {
			p.note(indent, yellow, "stray ("+string(stray.Reason)+")", stray.Sentence(r.Time.Time))
		}
		if len(strays) > 0 && a.Owner != nil {
			p.note(indent, dim, "owner", a.Owner.String())
		}
		for _, f := range a.Work(r.Time.Time) {
			p.note(indent, dim, f.Label, f.Text)
		}
		for _, w := range a.Warnings {
			if !shared.Covers(w) {
				p.warning(indent, w)
			}
		}
	}
	if len(agents) > 0 {
		p.endLine()
		p.legend(t.outcomes())
	}
	p.machines(r.Machines)
	p.footer(r, shared)
	return p.text.String()
}

func (p *printer) headline(r Report) {
	headline, tone := r.Headline()
	p.wrap(cmp.Or(tone.colour(), bold), 0, headline)
	daemons := r.Daemons.String()
	if p.column+2+len(daemons) > p.Width {
		p.endLine()
	} else {
		p.padTo(min(p.Width, max(usualWidth, p.column+2+len(daemons))) - len(daemons))
	}
	p.wrap(dim, 0, daemons)
	p.endLine()
}

func (d Daemons) String() string {
	return fmt.Sprintf("heartbeat %s, watchdog %s", d.Heartbeat.State, d.Watchdog.State)
}

func (p *printer) footer(r Report, shared Warnings) {
	for _, w := range slices.Concat(r.Warnings, shared) {
		p.warning(0, w)
	}
	if r.Page != "" {
		p.wrap(dim, 0, "The page is at "+r.Page)
		p.endLine()
	}
}

func (p *printer) warning(margin int, w tick.Problem) {
	p.note(margin, yellow, "warning ("+string(w.Reason)+")", w.Detail)
}

// note writes "label: sentence".
func (p *printer) note(margin int, c colour, label, sentence string) {
	p.padTo(margin)
	if label != "" {
		p.wrap(c, margin, label+":")
	}
	p.wrap(normal, max(margin, indent), sentence)
	p.endLine()
}

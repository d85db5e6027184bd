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

func newSheet(style Style) *sheet {
	style.Width = min(max(cmp.Or(style.Width, usualWidth), minWidth), maxWidth)
	return &sheet{Style: style}
}

// Table returns the report as a row for each agent, trouble first.
func (r Report) Table(style Style) string {
	s := newSheet(style)
	s.headline(r)
	s.problems(alarm, r.Daemons.Missing())
	s.endLine()
	if len(r.Agents) == 0 {
		s.flow(normal, 0, installed.Spell("Add one with `heartbeat add NAME`."))
		s.endLine()
	}

	agents := r.TroubleFirst()
	shared := Shared(agents)
	t := newTable(agents, r.Time.Time, s.Width)
	t.header(s)
	for i, a := range agents {
		t.row(s, i)
		if a.Reason != "" || a.Down() {
			s.note(indent, a.Tone().ink(), string(a.Reason), a.Detail)
		}
		for _, stray := range a.Strays {
			if stray.Recent {
				s.note(indent, yellow, "stray ("+string(stray.Reason)+")", stray.Sentence(r.Time.Time))
			}
		}
		for _, w := range a.Warnings {
			if !shared.Covers(w) {
				s.warning(indent, w)
			}
		}
	}
	if len(agents) > 0 {
		s.endLine()
		s.legend(t.pulses())
	}
	s.footer(r, shared)
	return s.text.String()
}

func (s *sheet) headline(r Report) {
	headline, tone := r.Headline()
	s.flow(cmp.Or(tone.ink(), bold), 0, headline)
	daemons := r.Daemons.String()
	if s.column+2+len(daemons) > s.Width {
		s.endLine()
	} else {
		s.tab(min(s.Width, max(usualWidth, s.column+2+len(daemons))) - len(daemons))
	}
	s.flow(dim, 0, daemons)
	s.endLine()
}

func (d Daemons) String() string {
	return fmt.Sprintf("heartbeat %s, watchdog %s", d.Heartbeat.State, d.Watchdog.State)
}

func (s *sheet) footer(r Report, shared Warnings) {
	for _, w := range slices.Concat(r.Warnings, shared) {
		s.warning(0, w)
	}
	if r.Page != "" {
		s.flow(dim, 0, "The page is at "+r.Page)
		s.endLine()
	}
}

func (s *sheet) problems(in ink, problems []tick.Problem) {
	for _, p := range problems {
		s.note(0, in, string(p.Reason), p.Detail)
	}
}

func (s *sheet) warning(margin int, w tick.Problem) {
	s.note(margin, yellow, "warning ("+string(w.Reason)+")", w.Detail)
}

// note writes "label: sentence".
func (s *sheet) note(margin int, in ink, label, sentence string) {
	s.tab(margin)
	if label != "" {
		s.flow(in, margin, label+":")
	}
	s.flow(normal, max(margin, indent), sentence)
	s.endLine()
}

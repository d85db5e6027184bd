package status

import (
	"slices"
	"strconv"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/schedule"
)

// The columns before the strip.
const (
	nameColumn = iota
	verdictColumn
	generationColumn
	promptColumn
	tickColumn
	nextColumn
	tokensColumn
	columns
)

// none stands in a cell for what is not known, or does not apply.
const none = "-"

// A table has a row for each agent, and as much of a strip as there is room for.
type table struct {
	agents []*Agent
	cells  [][columns]string // the titles, then the agents
	widths [columns]int
	// hours is how many share one character of the strip, or 0 for no strip.
	hours int
}

// gap returns the space after a column. A generation and its prompt are one fact.
func gap(column int) int {
	if column == generationColumn {
		return 1
	}
	return 2
}

func newTable(agents []*Agent, now time.Time, width int) table {
	t := table{agents: agents, cells: [][columns]string{{"AGENT", "VERDICT", "GEN", "PROMPT", "TICK", "NEXT", "TODAY"}}}
	for _, a := range agents {
		row := [columns]string{a.Name, string(a.Verdict), none, none, none, none, none}
		if a.Generation > 0 {
			const longestPrompt = 18
			row[generationColumn], row[promptColumn] = strconv.FormatUint(uint64(a.Generation), 10), clip(a.Prompt, longestPrompt)
		}
		if !a.LastTick.IsZero() {
			row[tickColumn] = schedule.AbbreviateDuration(now.Sub(a.LastTick.Time))
		}
		if !a.NextBeat.IsZero() {
			row[nextColumn] = schedule.AbbreviateDuration(a.NextBeat.Sub(now))
		}
		if a.TokensToday != nil {
			row[tokensColumn] = Compact(a.TokensToday.Total())
		}
		t.cells = append(t.cells, row)
	}

	room := width
	for column := verdictColumn; column < columns; column++ {
		t.widths[column] = t.widest(column, width)
		room -= t.widths[column] + gap(column)
	}
	// A usual name comes before the strip. A longer one may take half of the
	// strip, and past that gets a line of its own.
	const usualName = 12
	room -= gap(nameColumn)
	t.widths[nameColumn] = t.widest(nameColumn, max(len("AGENT"), min(usualName, room), room-len(Strip{})/2))
	room -= t.widths[nameColumn]
	for _, hours := range []int{3, 2, 1} {
		if len(Strip{})/hours <= room {
			t.hours = hours
		}
	}
	return t
}

// widest returns the width of a column's widest cell, among those within limit.
func (t table) widest(column, limit int) (widest int) {
	for _, row := range t.cells {
		if n := cells(row[column]); n <= limit {
			widest = max(widest, n)
		}
	}
	return widest
}

func (t table) header(s *sheet) {
	if len(t.agents) == 0 {
		return
	}
	t.put(s, t.cells[0], [columns]ink{dim, dim, dim, dim, dim, dim, dim})
	if t.hours > 0 {
		s.put(dim, "24 HOURS")
	}
	s.endLine()
}

func (t table) row(s *sheet, i int) {
	a := t.agents[i]
	t.put(s, t.cells[1+i], [columns]ink{nameColumn: bold, verdictColumn: a.Tone().ink()})
	s.strip(a.Strip.merge(t.hours))
	s.endLine()
}

func (t table) put(s *sheet, row [columns]string, inks [columns]ink) {
	start := 0
	for column, cell := range row {
		end := start + t.widths[column]
		if column == nameColumn && cells(cell) > end {
			s.flow(inks[column], 0, cell)
			s.endLine()
		} else {
			if s.tab(start); column == generationColumn || column >= tickColumn {
				s.tab(end - cells(cell))
			}
			s.put(inks[column], cell)
		}
		start = end + gap(column)
	}
	s.tab(start)
}

// pulses returns every pulse that the strips show.
func (t table) pulses() (shown []Pulse) {
	for _, a := range t.agents {
		shown = append(shown, a.Strip.merge(t.hours)...)
	}
	return shown
}

// merge returns a pulse for every so many hours, or nil for 0.
func (strip Strip) merge(hours int) []Pulse {
	if hours == 0 {
		return nil
	}
	merged := make([]Pulse, len(strip)/hours)
	for i, p := range strip {
		merged[i/hours] = merged[i/hours].And(p)
	}
	return merged
}

// glyph returns a character that tells the pulse without its colour.
func (s *sheet) glyph(p Pulse) (string, ink) {
	g := [...]struct {
		ascii, unicode string
		ink            ink
	}{
		Quiet: {".", "·", dim}, Paused: {"_", "▁", dim}, Asleep: {"z", "z", blue},
		Ticked: {"#", "▆", green}, Missed: {"x", "×", red}, Patchy: {"+", "▃", yellow},
	}[p]
	if s.Unicode {
		return g.unicode, g.ink
	}
	return g.ascii, g.ink
}

func (s *sheet) strip(pulses []Pulse) {
	for _, p := range pulses {
		glyph, in := s.glyph(p)
		s.put(in, glyph)
	}
}

// legend explains the pulses that were shown.
func (s *sheet) legend(shown []Pulse) {
	meanings := [...]string{Paused: "paused", Asleep: "asleep", Ticked: "beats arrived", Missed: "missed", Patchy: "some missed", Quiet: "no beats"}
	for _, p := range []Pulse{Ticked, Patchy, Missed, Asleep, Paused, Quiet} {
		if !slices.Contains(shown, p) {
			continue
		}
		if s.column+len("  # ")+len(meanings[p]) > s.Width {
			s.endLine()
		} else if s.column > 0 {
			s.tab(s.column + 2)
		}
		s.strip([]Pulse{p})
		s.put(dim, " "+meanings[p])
	}
	if s.column > 0 {
		s.endLine()
	}
}

package status

import (
	"slices"
	"strconv"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/heartbeat/heartbeat/internal/agent/schedule"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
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
		row := [columns]string{plain.Line(a.Name), string(a.Verdict), none, none, none, none, none}
		if a.Generation > 0 {
			const longestPrompt = 18
			row[generationColumn], row[promptColumn] = strconv.FormatUint(uint64(a.Generation), 10), ansi.Truncate(plain.Line(a.Prompt), longestPrompt, "")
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
		if n := ansi.StringWidth(row[column]); n <= limit {
			widest = max(widest, n)
		}
	}
	return widest
}

func (t table) header(p *printer) {
	if len(t.agents) == 0 {
		return
	}
	t.printCells(p, t.cells[0], [columns]colour{dim, dim, dim, dim, dim, dim, dim})
	if t.hours > 0 {
		p.print(dim, "24 HOURS")
	}
	p.endLine()
}

func (t table) row(p *printer, i int) {
	a := t.agents[i]
	t.printCells(p, t.cells[1+i], [columns]colour{nameColumn: bold, verdictColumn: a.Tone().colour()})
	p.strip(a.Strip.merge(t.hours))
	p.endLine()
}

func (t table) printCells(p *printer, row [columns]string, colours [columns]colour) {
	start := 0
	for column, cell := range row {
		end := start + t.widths[column]
		if column == nameColumn && ansi.StringWidth(cell) > end {
			p.wrap(colours[column], 0, cell)
			p.endLine()
		} else {
			if p.padTo(start); column == generationColumn || column >= tickColumn {
				p.padTo(end - ansi.StringWidth(cell))
			}
			p.print(colours[column], cell)
		}
		start = end + gap(column)
	}
	p.padTo(start)
}

// outcomes returns every outcome that the strips show.
func (t table) outcomes() (shown []Outcome) {
	for _, a := range t.agents {
		shown = append(shown, a.Strip.merge(t.hours)...)
	}
	return shown
}

// merge returns an outcome for every so many hours, or nil for 0.
func (strip Strip) merge(hours int) []Outcome {
	if hours == 0 {
		return nil
	}
	merged := make([]Outcome, len(strip)/hours)
	for i, o := range strip {
		merged[i/hours] = merged[i/hours].And(o)
	}
	return merged
}

// glyph returns a character that tells the outcome without its colour.
func (p *printer) glyph(o Outcome) (string, colour) {
	g := [...]struct {
		ascii, unicode string
		colour         colour
	}{
		Quiet: {".", "·", dim}, Paused: {"_", "▁", dim}, Asleep: {"z", "z", blue},
		Ticked: {"#", "▆", green}, Missed: {"x", "×", red}, Patchy: {"+", "▃", yellow},
	}[o]
	if p.Unicode {
		return g.unicode, g.colour
	}
	return g.ascii, g.colour
}

func (p *printer) strip(outcomes []Outcome) {
	for _, o := range outcomes {
		glyph, c := p.glyph(o)
		p.print(c, glyph)
	}
}

// legend explains the outcomes that were shown.
func (p *printer) legend(shown []Outcome) {
	meanings := [...]string{Paused: "paused", Asleep: "asleep", Ticked: "beats arrived", Missed: "missed", Patchy: "some missed", Quiet: "no beats"}
	for _, o := range []Outcome{Ticked, Patchy, Missed, Asleep, Paused, Quiet} {
		if !slices.Contains(shown, o) {
			continue
		}
		if p.column+len("  # ")+len(meanings[o]) > p.Width {
			p.endLine()
		} else if p.column > 0 {
			p.padTo(p.column + 2)
		}
		p.strip([]Outcome{o})
		p.print(dim, " "+meanings[o])
	}
	if p.column > 0 {
		p.endLine()
	}
}

package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// A timeline is drawn in percent across and pixels down, so that it fills any
// width while its marks keep their shape.
type percent float64

func (p percent) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) + "%" }

// The rows of a timeline, in pixels from its top.
const (
	signalRow = 21 // wakes, revives and alerts
	firstLane = 38
	laneGap   = 32
)

type timeline struct {
	Summary       string // for those who cannot see it
	Floor, Height int    // of the axis, and of the whole
	Axis          []label
	Generations   []label
	Bands         []band
	Marks         []mark
	Tree          tree
}

type label struct {
	X    percent
	Text string
}

// AtEnd reports whether the text must run leftwards to stay in the picture.
func (l label) AtEnd() bool {
	const letter = 2.3 // its width on the narrowest screen
	return l.X > percent(100-letter*float64(max(8, utf8.RuneCountInString(l.Text))))
}

// A band is a period with no beats.
type band struct {
	status.Outcome
	X, Width percent
	Title    string
}

// A mark is one of the symbols that the page defines.
type mark struct {
	Symbol string
	X      percent
	Y      int
	Title  string
}

// drawing is a timeline in the making.
type drawing struct {
	*history
	timeline
	taken  map[mark]bool
	counts map[string]int
}

func (h *history) timeline() timeline {
	d := drawing{history: h, taken: map[mark]bool{}, counts: map[string]int{}}
	d.Tree = newTree(h.x(h.began))
	for _, e := range h.events {
		d.event(e)
	}
	for _, p := range h.periods {
		d.period(p)
	}
	// Beats go underneath, so that a failed one is seen as a miss.
	slices.SortStableFunc(d.Marks, func(a, b mark) int { return cmp.Compare(flag(a.Symbol != "beat"), flag(b.Symbol != "beat")) })
	for i, l := range d.Tree.Lanes {
		d.Tree.Lanes[i].Label = label{l.From, h.sessions.Label(l.session)}
	}
	d.axis()
	d.Floor = laneY(len(d.Tree.Lanes)-1) + 24
	d.Height = d.Floor + 17
	d.Summary = fmt.Sprintf("In the last %s: %s arrived, %d missed, %s, %s, %s", h.name,
		status.Count(d.counts["beat"], "beat"), d.counts["miss"], status.Count(d.counts["wake"], "wake"),
		status.Count(d.counts["stray"], "stray"), status.Count(len(d.Tree.Forks), "fork"))
	return d.timeline
}

// mark adds a symbol, unless it would land on its like. That bounds the size of
// the page at any cadence.
func (d *drawing) mark(symbol string, at time.Time, y int, what string) {
	d.counts[symbol]++
	grain := percent(1)
	if symbol == "beat" {
		grain = 0.5
	}
	if place := (mark{Symbol: symbol, X: percent(int(d.x(at) / grain)), Y: y}); !d.taken[place] {
		d.taken[place] = true
		d.Marks = append(d.Marks, mark{symbol, d.x(at), y, status.Clock(at, d.now) + ": " + what})
	}
}

func (d *drawing) event(e journal.Entry) {
	if e.Time.Before(d.start) {
		d.Tree.rename(e.Session)
		return
	}
	x := d.x(e.Time)
	switch e.Event {
	case journal.Tick:
		d.Tree.rename(e.Session)
	case journal.Move:
		d.Tree.rename(e.Session)
		d.mark("move", e.Time, d.Tree.ownerY(x), "moved to session "+e.Session)
	case journal.Handover:
		if e.Reason == "adopted" {
			d.Tree.rename(e.Session)
			return
		}
		d.Tree.handOver(e.Session, x)
		d.generation(e.Generation, x)
	case journal.Arm:
		d.Tree.rename(e.Session)
		d.generation(e.Generation, x)
	case journal.Prompt:
		d.generation(e.Generation, x)
	case journal.Stray:
		d.mark("stray", e.Time, d.Tree.visit(e.Session, x), fmt.Sprintf("a stray of generation %d (%s)", e.Generation, e.Reason))
	case journal.Warning:
		d.mark("move", e.Time, d.Tree.visit(e.Session, x), "copied to session "+e.Session)
	case journal.Wake:
		d.mark("wake", e.Time, signalRow, "a wake was sent")
	case journal.Revive:
		d.mark("wake", e.Time, signalRow, "a revive was started")
	case journal.Alert:
		symbol := "alert"
		if alertKind(e) == alert.AllClear {
			symbol = "all-clear"
		}
		d.mark(symbol, e.Time, signalRow, eventName(e))
	default:
	}
}

// generation adds a flag. Of those too close to be read, the newest has the text.
func (d *drawing) generation(g tick.Generation, x percent) {
	next := label{x, fmt.Sprintf("gen %d", g)}
	if n := len(d.Generations); n > 0 {
		last, room := &d.Generations[n-1], percent(12)
		if next.AtEnd() && !last.AtEnd() {
			room *= 2
		}
		if x-last.X < room {
			last.Text = ""
		}
		if x-last.X < 0.5 {
			d.Generations = d.Generations[:n-1]
		}
	}
	d.Generations = append(d.Generations, next)
}

func (d *drawing) period(p status.Period) {
	from, to := d.x(p.From), d.x(p.To)
	switch {
	case p.Outcome == status.Ticked:
		d.mark("beat", p.From, d.Tree.ownerY(from), "a beat arrived")
	case p.Outcome == status.Missed && p.From.Equal(p.To):
		d.mark("miss", p.From, d.Tree.ownerY(from), "a beat was lost or failed")
	default:
		// The journal and the present verdict may both tell of one outage.
		if i := slices.IndexFunc(d.Bands, func(b band) bool { return b.Outcome == p.Outcome && b.X+b.Width >= from }); i >= 0 {
			d.Bands[i].Width = max(d.Bands[i].Width, to-d.Bands[i].X)
			return
		}
		title := fmt.Sprintf("%s: %s for %s", status.Clock(p.From, d.now), p.Outcome, tick.Span(p.To.Sub(p.From)))
		d.Bands = append(d.Bands, band{p.Outcome, from, to - from, title})
	}
}

// axis marks round times of the machine's day, clear of both ends.
func (d *drawing) axis() {
	first := d.start.In(clock.Local())
	for seconds := 0; ; seconds += int(d.step.Seconds()) {
		t := time.Date(first.Year(), first.Month(), first.Day(), 0, 0, seconds, 0, clock.Local())
		if x := d.x(t); x > 87 {
			return
		} else if x > 4 {
			d.Axis = append(d.Axis, label{x, t.Format(d.layout)})
		}
	}
}

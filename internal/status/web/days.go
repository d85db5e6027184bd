package web

import (
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// A day is one bar of the chart of tokens.
type day struct {
	start  time.Time
	Tokens int64
	Known  bool // some beat of the day gave its cost

	Name, Date string
	Middle     percent
	Top        int
	Height     int
}

// days are the last seven, oldest first.
type days [7]day

func newDays(now time.Time) (week days) {
	for i := range week {
		start := time.Date(now.Year(), now.Month(), now.Day()+i+1-len(week), 0, 0, 0, 0, now.Location())
		if start.Hour() == 23 { // a clock change skipped this midnight
			start = start.Add(time.Hour)
		}
		week[i].start = start
	}
	return week
}

func (week *days) add(at time.Time, cost tick.Tokens) {
	for i, d := range slices.Backward(week[:]) {
		if !at.Before(d.start) {
			week[i].Tokens, week[i].Known = d.Tokens+cost.Total(), true
			return
		}
	}
}

// chart lays the bars out, or returns nil if no cost is known.
func (week *days) chart() []day {
	const floor, tallest = 56, 40 // pixels
	bars := week[:]
	if !slices.ContainsFunc(bars, func(d day) bool { return d.Known }) {
		return nil
	}
	most := int64(1)
	for _, d := range bars {
		most = max(most, d.Tokens)
	}
	for i := range bars {
		d := &bars[i]
		d.Name, d.Date = d.start.Format("Mon")[:2], d.start.Format("Monday 2 January")
		d.Middle = percent(100 * (float64(i) + 0.5) / float64(len(bars)))
		d.Height = max(1, int(tallest*float64(d.Tokens)/float64(most)))
		d.Top = floor - d.Height
	}
	return bars
}

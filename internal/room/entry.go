package room

import (
	"slices"
	"strings"
	"time"
)

// entryHeading is the layout of the heading that a verb gives an entry.
const entryHeading = "## 2006-01-02 15:04"

// A datedEntry runs from a heading that starts with a date, or from its mark, to the next.
type datedEntry struct {
	start   int // an offset
	heading string
	day     time.Time
	text    string
}

func (e datedEntry) isOurs() bool {
	_, err := time.Parse(entryHeading, e.heading)
	return err == nil
}

func datedEntries(page string) (all []datedEntry) {
	marks, at := replacements(page), 0
	for line := range strings.Lines(page) {
		if isDated(line) {
			day, _ := leadingDate(strings.TrimLeft(line, "# "))
			all = append(all, datedEntry{start: marks.start(at), heading: strings.TrimSpace(line), day: day})
		}
		at += len(line)
	}
	end := len(page)
	for i := range slices.Backward(all) {
		all[i].text, end = strings.TrimSpace(page[all[i].start:end]), all[i].start
	}
	return all
}

// newestEntry takes both ends of a page, which someone may keep newest first. A day that
// is still to come is that of a plan. The result is the zero value if there is no entry.
func newestEntry(head, tail []datedEntry) (newest datedEntry) {
	if len(tail) > 0 {
		newest = tail[len(tail)-1]
	}
	const furthestZone = 14 * time.Hour
	if len(head) > 0 && len(tail) > 0 && head[0].day.After(newest.day) && time.Until(head[0].day) < furthestZone {
		return head[0]
	}
	return newest
}

package room

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// How much of the end of a page is read.
const (
	entryWindow = 3 * MaxNote // the longest note, even in UTF-16 with CRLF
	factWindow  = 32 << 10
	listWindow  = 1 << 20 // an open item can be of any age
)

// newestFacts is how many facts a briefing shows.
const newestFacts = 15

// A Section is one part of a briefing. One with no text and no error is left out.
type Section struct {
	Title  string
	Source string // where the rest is, if this is cut
	Text   string
	Err    error // why it could not be read

	// A list has items in place of Text, and is cut only between them.
	items []item
	page  Page
	// partial is set if the source holds more than was read.
	partial bool
	// fromEnd is set if the end of Text matters more than its start.
	fromEnd bool
}

// FileSection returns a section that holds the start of a file.
func (r Room) FileSection(path string) Section {
	const window = 64 << 10
	text, size, err := readStart(path, window)
	return Section{Title: r.Name(path), Source: r.Name(path), Text: text, Err: cause(err), partial: size > window}
}

// section reads a page. One that is missing is empty; a link to nothing is not.
func (r Room) section(p Page, title string, window int64) (Section, excerpt) {
	path := r.Path(p)
	x, err := readEnds(path, window)
	if errors.Is(err, fs.ErrNotExist) {
		if _, gone := os.Lstat(path); gone != nil {
			err = nil
		}
	}
	return Section{Title: title, Source: r.Name(path), Err: cause(err), page: p}, x
}

// latest returns a page's last entry or, if it has no dated entries, its end.
func (r Room) latest(p Page, title string) Section {
	s, x := r.section(p, title, entryWindow)
	if s.Text = lastEntry(x.tail); s.Text == "" {
		s.Text, s.partial, s.fromEnd = body(x.tail), x.cut, p == Diary || x.cut
	} else if byHand := preamble(x.head); p == Now && byHand != "" {
		s.Text += "\n\nAt the top of the page:\n" + byHand
	}
	return s
}

// openItems returns a list's open items, oldest first, and then any prose
// around them. A page with no list is given as it is.
func (r Room) openItems(p Page, title string) Section {
	s, x := r.section(p, title, listWindow)
	var around strings.Builder
	end := 0 // of the last item
	for it := range items(x.tail) {
		around.WriteString(x.tail[end : strings.LastIndexByte(x.tail[:it.box], '\n')+1])
		if end = it.end; !it.closed {
			s.items = append(s.items, it)
		}
	}
	if s.partial = x.cut; end == 0 {
		s.Text = body(x.tail)
		return s
	}
	for it := range items(asList(body(around.String() + x.tail[end:]))) {
		it.prose = true
		s.items = append(s.items, it)
	}
	return s
}

// facts returns the newest facts, newest first.
func (r Room) facts(title string) Section {
	s, x := r.section(Facts, title, factWindow)
	all := slices.Collect(items(asList(body(x.tail))))
	s.items = all[max(0, len(all)-newestFacts):]
	slices.Reverse(s.items)
	s.partial = x.cut || len(all) > newestFacts
	return s
}

// Letter returns the newest baton, or "" if there is none.
func (r Room) Letter() (string, error) {
	s := r.latest(Baton, "")
	return s.Text, s.Err
}

// batonNotice points to the letter, for an agent that has started with no fold.
func (r Room) batonNotice() Section {
	s := r.latest(Baton, "Baton")
	if first, _, _ := strings.Cut(s.Text, "\n"); isDated(first) {
		s.Text = "Your last letter to yourself is at the end of " + s.Source + ", dated " + strings.TrimLeft(first, "# ") + "."
	} else if s.Text != "" {
		s.Text = "A letter to yourself is in " + s.Source + "."
	}
	s.partial = false
	return s
}

package room

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// How much of the end of a page is read.
const (
	entryWindow = 3 * MaxNote // the longest note, even in UTF-16 with CRLF
	factWindow  = 32 << 10
	listWindow  = 1 << 20 // an open item can be of any age
)

// headSize is enough of a file to hold its front matter.
const headSize = 4 << 10

// newestFacts is how many facts a briefing shows.
const newestFacts = 15

// A Section is one part of a briefing. One with no text and no error is left out.
type Section struct {
	Title   string
	Source  string // where the rest is, if this is cut
	Text    string
	Err     error // why it could not be read
	Warning error // why it may have been misread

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
	head, err := textfile.Head(path, window)
	return Section{Title: r.Name(path), Source: r.Name(path), Text: head.Text, Err: cause(err), Warning: head.Warning, partial: head.Size > window}
}

// section returns an empty section for a page, and the end of the page. A page
// that is missing is empty; a link to nothing is an error.
func (r Room) section(p Page, title string, window int64) (s Section, tail string) {
	path := r.Path(p)
	file, err := textfile.Tail(path, window)
	if errors.Is(err, fs.ErrNotExist) {
		if _, gone := os.Lstat(path); gone != nil {
			err = nil
		}
	}
	s = Section{Title: title, Source: r.Name(path), Err: cause(err), page: p, partial: file.Size > window}
	if _, wholeLines, _ := strings.Cut(file.Text, "\n"); s.partial && strings.TrimSpace(wholeLines) != "" {
		return s, wholeLines
	}
	return s, file.Text
}

// latest returns a page's last entry or, if it has no dated entries, its end.
func (r Room) latest(p Page, title string) Section {
	s, page := r.section(p, title, entryWindow)
	preamble, last := splitEntries(page)
	if last == "" {
		s.Text, s.fromEnd = preamble, p == Diary || s.partial
		return s
	}
	if p == Now && s.partial {
		head, err := textfile.Head(r.Path(p), headSize)
		preamble, _ = splitEntries(head.Text)
		s.Err = cause(err)
	}
	if p == Now && preamble != "" {
		last += "\n\nAt the top of the page:\n" + preamble
	}
	s.Text, s.partial = last, false // the entry is whole
	return s
}

// openItems returns a list's open items, oldest first, and then any prose
// around them. A page with no list is given as it is.
func (r Room) openItems(p Page, title string) Section {
	s, page := r.section(p, title, listWindow)
	var around strings.Builder
	end := 0 // of the last item
	for it := range items(page) {
		around.WriteString(page[end : strings.LastIndexByte(page[:it.box], '\n')+1])
		if end = it.end; !it.closed {
			s.items = append(s.items, it)
		}
	}
	if end == 0 {
		s.Text = body(page)
		return s
	}
	for it := range items(asList(body(around.String() + page[end:]))) {
		it.prose = true
		s.items = append(s.items, it)
	}
	return s
}

// Awaiting returns the open items for which the agent waits on its human, oldest first.
func (r Room) Awaiting() (texts []string) {
	for _, it := range r.openItems(Awaited, "").items {
		if _, text := it.identify(Awaited); !it.prose {
			texts = append(texts, text)
		}
	}
	return texts
}

// facts returns the newest facts, newest first.
func (r Room) facts(title string) Section {
	s, page := r.section(Facts, title, factWindow)
	all := slices.Collect(items(asList(body(page))))
	s.items = all[max(0, len(all)-newestFacts):]
	slices.Reverse(s.items)
	s.partial = s.partial || len(all) > newestFacts
	return s
}

// LastBaton returns the newest baton, or "" if there is none.
func (r Room) LastBaton() (string, error) {
	s := r.latest(Baton, "")
	return s.Text, s.Err
}

// batonNotice points to the letter, for an agent that has started with no compaction.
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

// cause returns an error without the path, which the caller names in its own way.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

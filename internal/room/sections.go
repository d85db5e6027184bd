package room

import (
	"cmp"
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
	// unread has the errors of those among several files that could not be read.
	unread []Section
	// fromEnd is set if the end of Text matters more than its start.
	fromEnd bool
}

// FileSection returns a section that holds the start of a file, or else its end.
func (r Room) FileSection(path string, fromEnd bool) Section {
	const window = 64 << 10
	read := textfile.Head
	if fromEnd {
		read = textfile.Tail
	}
	file, err := read(path, window)
	s := Section{Title: r.Name(path), Source: r.Name(path), Text: file.Text, Err: cause(err), Warning: file.Warning, partial: file.Size > window, fromEnd: fromEnd}
	if s.partial && fromEnd {
		s.Text = wholeEntries(s.Text)
	}
	return s
}

// section returns an empty section for one file of a page, and the end of the file. One
// that is missing is empty; a link to nothing is an error. A JSON file gives its items.
func (r Room) section(p Page, path string, window int64) (s Section, tail string) {
	var (
		file textfile.File
		err  error
	)
	if isJSON(path) {
		s.items, err = readJSONItems(path)
	} else {
		file, err = textfile.Tail(path, window)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if _, gone := os.Lstat(path); gone != nil {
			err = nil
		}
	}
	s.Source, s.Err, s.page, s.partial = r.Name(path), cause(err), p, file.Size > window
	if _, wholeLines, _ := strings.Cut(file.Text, "\n"); s.partial && strings.TrimSpace(wholeLines) != "" {
		return s, wholeLines
	}
	return s, file.Text
}

// wholeEntries drops the first entry from the end of a file, since its mark may be above that.
func wholeEntries(tail string) string {
	all := strings.SplitAfter(tail, "\n")
	first := slices.IndexFunc(all[1:], func(line string) bool { return !isEmpty(line) && !isQuote(line) }) + 1
	if first == 0 {
		return tail
	}
	return cmp.Or(strings.Join(all[entryEnd(all, first):], ""), tail)
}

// merged returns one section for all the files of a page. Their items follow each other,
// and of their texts the last holds.
func (r Room) merged(p Page, title string, read func(path string) Section) Section {
	all := Section{Title: title, page: p}
	var sources []string
	for _, path := range r.files[p] {
		switch s := read(path); {
		case s.Err != nil:
			s.Title = title
			all.unread = append(all.unread, s)
		case s.Text != "":
			all.Text, all.fromEnd, all.partial, sources = s.Text, s.fromEnd, s.partial, []string{s.Source}
		case len(s.items) > 0, s.partial:
			all.items, all.partial, sources = append(all.items, s.items...), all.partial || s.partial, append(sources, s.Source)
		}
	}
	all.Source = strings.Join(sources, " and ")
	return all
}

// latest returns a page's newest entry or, if it has no dated entries, its text.
func (r Room) latest(p Page, title string) Section {
	return r.merged(p, title, func(path string) Section {
		s, page := r.section(p, path, entryWindow)
		top, tail := page, datedEntries(page)
		head := tail
		if s.partial {
			start, _ := textfile.Head(path, entryWindow) // the section has the error
			top, head = start.Text, datedEntries(start.Text)
		}
		newest := newestEntry(head, tail)
		if newest.text == "" {
			if s.Text, s.fromEnd = body(page), p == Diary || p == Decisions || s.partial; s.partial {
				s.Text = wholeEntries(s.Text)
			}
			return s
		}
		if s.Text, s.partial = newest.text, false; p == Now && len(head) > 0 {
			s.Text = nowText(top[:head[0].start], newest)
		}
		return s
	})
}

// nowText adds what stands above the first entry. In a page that we have made, that is
// meant to last. In the user's own it is what is happening, until a verb says otherwise.
func nowText(top string, newest datedEntry) string {
	switch words := body(top); {
	case words == "":
	case strings.Contains(top, layouts[Now].about):
		return newest.text + "\n\nAt the top of the page:\n" + words
	case !newest.isOurs():
		return words + "\n\n" + newest.text
	}
	return newest.text
}

// openItems returns a list's open items, oldest first, and then any prose around them.
func (r Room) openItems(p Page, title string) Section {
	return r.merged(p, title, func(path string) Section {
		s, page := r.section(p, path, listWindow)
		if s.partial {
			page = wholeEntries(page)
		}
		var around strings.Builder
		end := 0 // of the last item
		for it := range distinct(items(page)) {
			around.WriteString(page[end:max(end, it.start)])
			end, s.items = it.end, append(s.items, it)
		}
		if end == 0 && len(r.files[p]) == 1 { // a page with no list is given as it is
			s.Text, page = body(page), ""
		}
		for it := range items(asList(body(around.String() + page[end:]))) {
			it.prose = true
			s.items = append(s.items, it)
		}
		s.items = slices.DeleteFunc(s.items, func(it item) bool { return it.closed })
		return s
	})
}

// Awaiting returns the open items for which the agent waits on its human, oldest first.
func (r Room) Awaiting() (texts []string) {
	for _, it := range r.openItems(Awaited, "").items {
		if _, text := it.identify(Awaited); !it.prose {
			texts = append(texts, it.withMark(text))
		}
	}
	return texts
}

// facts returns the newest facts, newest first.
func (r Room) facts(title string) Section {
	s := r.merged(Facts, title, func(path string) Section {
		s, page := r.section(Facts, path, factWindow)
		if s.partial {
			page = wholeEntries(page)
		}
		s.items = slices.AppendSeq(s.items, items(asList(withBareHeadings(body(page)))))
		return s
	})
	s.partial = s.partial || len(s.items) > newestFacts
	s.items = s.items[max(0, len(s.items)-newestFacts):]
	slices.Reverse(s.items)
	return s
}

// LastBaton returns the newest baton, or "" if there is none.
func (r Room) LastBaton() (string, error) {
	s := r.latest(Baton, "")
	if len(s.unread) > 0 {
		return "", s.unread[0].Err
	}
	return s.Text, nil
}

// batonNotice points to the letter, for an agent that has started with no compaction.
func (r Room) batonNotice() Section {
	s := r.latest(Baton, "Baton")
	if letters := datedEntries(s.Text); len(letters) > 0 {
		s.Text = "Your last letter to yourself is in " + s.Source + ", dated " + strings.TrimLeft(letters[0].heading, "# ") + "."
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

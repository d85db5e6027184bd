package room

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
)

// A Briefing says what to tell an agent, beside what its room holds.
type Briefing struct {
	// Budget is the most characters that it may have, as [Length] counts them.
	Budget    int
	Heartbeat string   // the heartbeat's state
	Warnings  []string // from a [Scan]
	Help      string   // how to add notes
	// Focus is the file of the project that the agent is to work on, or "".
	Focus string
	// IndexLoaded is set if the harness gives the agent the room's memory index by itself.
	IndexLoaded bool
	Extras      []Section
}

const briefingEnd = "[End of the briefing]"

// fairShares is how many long sections fit in a budget, so that one long list
// cannot push the others out.
const fairShares = 7

// Brief returns the briefing. It names each section that it had to drop or
// could not read, and holds no clock, so that it changes only with its sources.
func (r Room) Brief(b Briefing) string {
	_, err := os.Stat(r.Dir)
	sections := append([]Section{ // the most important first
		{Title: "The room", Source: "its folder", Err: cause(err)},
		r.latest(Now, "Where you left off"),
		{Title: "Your heartbeat", Text: b.Heartbeat},
		r.focus(b.Focus),
		r.openItems(Owed, "Who waits on you"),
		r.openItems(Awaited, "What you wait on"),
		r.facts("Newest facts"),
		r.openItems(Todo, "Open to-dos"),
		{Title: "Memory warnings", Source: installed.Spell("`watchdog doctor`"), Text: strings.Join(b.Warnings, "\n")},
		r.index(b.IndexLoaded),
		r.latest(Diary, "Last diary entry"),
		r.latest(Decisions, "Last decision"),
		r.batonNotice(),
		{Title: "Adding notes", Text: b.Help},
	}, b.Extras...)
	head := fmt.Sprintf("[Briefing from your room, %s. %s]", line(r.Dir, b.Budget/4), QuotesAreData)
	return fit(head, sections, b.Budget)
}

// Fingerprint returns a text that changes when any page of the briefing does, or any
// of the other files. It reads none of them.
func (r Room) Fingerprint(others ...string) string {
	parts := []string{r.Dir}
	for _, path := range slices.Concat(slices.Concat(r.files[:Identity]...), r.root.find(indexName), others) {
		parts = append(parts, path, fingerprint(path))
	}
	return strings.Join(parts, "\n")
}

// Written returns a text that changes whenever a note is added to any page.
func (r Room) Written() string { return r.Fingerprint(slices.Concat(r.files[Identity:]...)...) }

// fingerprint returns a text that changes when the file does.
func fingerprint(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return cause(err).Error()
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size(), uint32(info.Mode()))
}

// fit drops sections from the end until the rest fit with a fair share each,
// and then gives what is left to those that were cut, in order.
func fit(head string, sections []Section, budget int) string {
	var (
		shown      []Section
		texts      []string
		unreadable []string
	)
	share := max(budget/fairShares, 200)
	for _, s := range sections {
		for _, part := range append(s.unread, s) {
			if part.Err != nil {
				unreadable = append(unreadable, fmt.Sprintf("%s (%s: %s)", line(part.Title, 40), line(part.Source, 60), line(fault.Sentence(part.Err), 100)))
			}
		}
		if text := s.render(share); text != "" && s.Err == nil {
			shown, texts = append(shown, s), append(texts, text)
		}
	}

	const end = "\n\n" + briefingEnd
	budget -= len(end)
	var dropped []string
	join := func() string {
		return strings.Join(slices.Concat([]string{head}, texts, list("Dropped for length", dropped), list("Could not be read", unreadable)), "\n\n")
	}
	spare := budget - Length(join())
	for spare < 0 && len(texts) > 0 {
		texts = texts[:len(texts)-1]
		dropped = slices.Insert(dropped, 0, line(shown[len(texts)].Title, 40))
		spare = budget - Length(join())
	}
	const worthwhile = 80 // about a line
	for i, text := range texts {
		if spare >= worthwhile && strings.Contains(text, moreMark) {
			had := Length(text)
			texts[i] = shown[i].render(had + spare)
			spare -= Length(texts[i]) - had
		}
	}
	return Clip(join(), budget) + end // the list of unreadable files alone may be too long
}

func list(label string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{label + ": " + strings.Join(names, "; ") + "."}
}

// moreMark starts the line that ends a section which was cut.
const moreMark = "\n(More"

// render returns the section in at most limit characters, or "" if it is empty.
func (s Section) render(limit int) string {
	title := "## " + line(s.Title, 40) + "\n"
	more := moreMark + " was cut.)"
	if s.Source != "" {
		more = moreMark + " in " + line(s.Source, 60) + ".)"
	}
	space := max(limit-Length(title+more)-len(" 1000000 in all."), 1)

	text, whole := s.quoteText(space)
	if len(s.items) > 0 {
		if text, whole = s.quoteItems(space); !whole && !s.partial {
			more = fmt.Sprintf("%s %d in all.)", strings.TrimSuffix(more, ")"), len(s.items))
		}
	}
	switch {
	case s.partial || !whole:
		return title + text + more
	case text == "":
		return ""
	}
	return title + text
}

func (s Section) quoteText(space int) (text string, whole bool) {
	text = Quote(s.Text)
	switch {
	case Length(text) <= space:
		return text, true
	case s.fromEnd:
		return quoteEnd(s.Text, space), false
	}
	return Clip(text, space), false
}

// quoteEnd quotes as much of the end of text as fits. If the cut falls in an entry that has
// been superseded, that is left out whole, or else given from its mark on.
func quoteEnd(text string, space int) string {
	const lead = "> …"
	text = strings.TrimSpace(text)
	cut := len(text) - len(suffix(text, space))
	for excess := 1; excess > 0 && cut < len(text); { // the quote marks take space too
		if excess = Length(lead+Quote(text[cut:])) - space; excess > 0 {
			cut = len(text) - len(suffix(text, Length(text[cut:])-(excess+2)/3))
		}
	}
	for _, r := range replacements(text) {
		switch {
		case cut <= r.mark || cut >= r.to:
		case r.to < len(text):
			cut = r.to
		default:
			return Clip(Quote(text[r.mark:]), space)
		}
	}
	return lead + strings.TrimPrefix(Quote(text[cut:]), "> ")
}

func (s Section) quoteItems(space int) (text string, whole bool) {
	// A long item leaves space for some of those after it.
	longest := space / min(len(s.items), 3)
	var quoted []string
	whole = true
	for _, it := range s.items {
		text := it.withMark(it.text)
		if layouts[s.page].shape == tasks && !it.prose {
			id, words := it.identify(s.page)
			text = "(" + id + ") " + it.withMark(words)
		}
		if text = Quote("- " + text); Length(text) > longest {
			text, whole = Clip(text, longest), false
		}
		if space -= Length(text) + 1; space < -1 {
			whole = false
			break
		}
		quoted = append(quoted, text)
	}
	return strings.Join(quoted, "\n"), whole
}

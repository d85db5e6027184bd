package room

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// An item is one entry of a list, with the lines that are indented below it.
type item struct {
	text   string // after the bullet and the box
	closed bool
	prose  bool // a paragraph beside the list, which has no ID
	// heading is the one that it stands under, which may be half of its meaning.
	heading string
	// repeat counts the items before it that have its first line; see [distinct].
	repeat int
	// superseded says what has replaced it, or is "".
	superseded string
	// Offsets in the page: of its first line or its mark, of the box (or of text, with
	// none) and of the item's end.
	start, box, end int
	boxed           bool
}

// withMark returns words of the item after its heading and what has replaced it, so
// that no cut leaves them alone.
func (it item) withMark(words string) string {
	if it.heading != "" {
		words = it.heading + ": " + words
	}
	if it.superseded == "" {
		return words
	}
	return it.superseded + "\n  It had said: " + words
}

// items yields the list items of a page, with any line ends. Those in fenced
// code are examples, and are skipped. An indented item with a box is one of its own.
func items(page string) iter.Seq[item] {
	return func(yield func(item) bool) {
		var (
			current      item
			start        int // of current's text
			open, fenced bool
			marks        = replacements(page)
			heading      string
		)
		flush := func() bool {
			wasOpen := open
			current.text, open = page[start:current.end], false
			return !wasOpen || strings.TrimSpace(current.text) == "" || yield(current)
		}
		for at, line := range lines(page) {
			words := strings.TrimLeft(line, " \t\ufeff")
			indented := line != "" && (line[0] == ' ' || line[0] == '\t')
			rest, isItem := cutBullet(words)
			text, boxed, closed := cutBox(rest)
			switch end := at + len(line); {
			case words == "":
			case open && indented && (!isItem || !boxed):
				current.end = end
			case !flush():
				return
			case strings.HasPrefix(words, "```"):
				fenced = !fenced && strings.Contains(page[end:], "```") // one never closed must not hide the rest
			case fenced:
			case headingLevel(line) > 0:
				heading = headingOfItems(line)
			case isItem:
				current, start, open = item{closed: closed, boxed: boxed, box: end - len(rest), end: end}, end-len(text), true
				current.start, current.superseded = marks.start(at), marks.at(at)
				if current.closed = closed || !boxed && (isStruck(text) || saysEnded(heading)); !hasID(text) {
					current.heading = heading
				}
			}
		}
		flush()
	}
}

// notesTitle heads a verb's note that would otherwise fall under another heading.
const notesTitle = "Notes"

// headingOfItems returns "" for a title, which says nothing that the page's name does not.
func headingOfItems(line string) string {
	if title := strings.Trim(line, "#: \t\n"); headingLevel(line) > 1 && title != notesTitle {
		return title
	}
	return ""
}

// isStruck reports whether an item has been crossed out in some other way than with a box.
func isStruck(text string) bool {
	return strings.HasPrefix(text, "✅") || strings.HasPrefix(text, "[-] ") || strings.HasPrefix(text, "~~") && strings.HasSuffix(strings.TrimSpace(text), "~~")
}

// distinct gives items that begin alike IDs of their own.
func distinct(all iter.Seq[item]) iter.Seq[item] {
	return func(yield func(item) bool) {
		seen := map[string]int{}
		for it := range all {
			if !hasID(it.text) {
				it.repeat = seen[it.firstLine()]
				seen[it.firstLine()]++
			}
			if !yield(it) {
				return
			}
		}
	}
}

func (it item) firstLine() string {
	first, _, _ := strings.Cut(it.text, "\n")
	return strings.TrimSpace(first)
}

func hasID(text string) bool {
	return len(text) > idLength+1 && text[0] == '(' && text[2] == '-' && text[idLength+1] == ')'
}

// withBareHeadings makes an item of each heading that has nothing under it.
func withBareHeadings(page string) string {
	if !strings.Contains(page, "## ") {
		return page
	}
	all := slices.Collect(strings.Lines(page))
	for i, line := range all {
		if headingLevel(line) > 1 && !isDated(line) && headingOfItems(line) != "" && isEmpty(strings.Join(all[i+1:entryEnd(all, i)], "")) {
			all[i] = line[:headingLevel(line)] + " " + notesTitle + "\n- " + headingOfItems(line) + "\n" // a mark still covers it
		}
	}
	return strings.Join(all, "")
}

// asList makes an item of each paragraph that is not in a list.
func asList(page string) string {
	var list strings.Builder
	inProse, marks, at := false, replacements(page), 0
	for line := range strings.Lines(page) {
		_, isItem := cutBullet(line)
		prose := !isItem && !strings.ContainsAny(line[:1], " \t\n#`") && !marks.inMark(at)
		at += len(line)
		if prose && inProse {
			list.WriteString("  ")
		} else if prose {
			list.WriteString("- ")
		}
		list.WriteString(line)
		inProse = prose
	}
	return list.String()
}

// lines yields each line's offset and text. A CRLF also yields an empty line.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		at := 0
		for long := range strings.SplitSeq(text, "\n") {
			for line := range strings.SplitSeq(long, "\r") {
				if !yield(at, line) {
					return
				}
				at += len(line) + 1
			}
		}
	}
}

// cutBullet takes off "- ", "* ", "+ " or a number such as "1. ".
func cutBullet(line string) (rest string, ok bool) {
	space := strings.IndexAny(line, " \t")
	if space < 0 {
		return "", false
	}
	mark := line[:space]
	number := strings.TrimLeftFunc(mark, unicode.IsDigit)
	ok = mark == "-" || mark == "*" || mark == "+" || number != mark && (number == "." || number == ")")
	return strings.TrimLeft(line[space:], " \t"), ok
}

func cutBox(text string) (rest string, boxed, ticked bool) {
	if len(text) < 3 || text[0] != '[' || text[2] != ']' || !strings.ContainsAny(text[1:2], " xX") || strings.HasPrefix(text[3:], "(") {
		return text, false, false
	}
	return strings.TrimLeft(text[3:], " \t"), true, text[1] != ' '
}

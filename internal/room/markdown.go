package room

import (
	"fmt"
	"hash/fnv"
	"iter"
	"strings"
	"time"
	"unicode"
)

// body returns text without its front matter and title, and without the comments above its first words.
func body(text string) string {
	_, text = cutFrontMatter(text)
	text = strings.TrimSpace(text)
	if first, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "# ") && !isDated(first) {
		text = strings.TrimSpace(rest)
	}
	for strings.HasPrefix(text, "<!--") {
		_, rest, closed := strings.Cut(text, "-->")
		if !closed {
			break
		}
		text = strings.TrimSpace(rest)
	}
	return text
}

// isDated reports whether a line is a heading that starts with a date.
func isDated(line string) bool {
	title := strings.TrimLeft(line, "#")
	if title == line {
		return false
	}
	_, ok := leadingDate(strings.TrimLeft(title, " "))
	return ok
}

func leadingDate(text string) (time.Time, bool) {
	day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	return day, err == nil
}

// lastEntry returns the text from the last dated heading on, with that entry's mark.
// It is "" if there is none.
func lastEntry(text string) string {
	last, at := len(text), 0
	for line := range strings.Lines(text) {
		if isDated(line) {
			last = at
		}
		at += len(line)
	}
	return strings.TrimSpace(text[replacements(text).start(last):])
}

// beforeEntries returns what stands above the first dated heading and its mark.
func beforeEntries(text string) string {
	at := 0
	for line := range strings.Lines(text) {
		if isDated(line) {
			break
		}
		at += len(line)
	}
	return text[:replacements(text).start(at)]
}

// An item is one entry of a list, with the lines that are indented below it.
type item struct {
	text   string // after the bullet and the box
	closed bool
	prose  bool // a paragraph beside the list, which has no ID
	// superseded says what has replaced it, or is "".
	superseded string
	// Offsets in the page: of its first line or its mark, of the box (or of text, with
	// none) and of the item's end.
	start, box, end int
	boxed           bool
}

// withMark returns words of the item after what has replaced them, so that no cut
// leaves them alone.
func (it item) withMark(words string) string {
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
			case isItem && !fenced:
				current, start, open = item{closed: closed, boxed: boxed, box: end - len(rest), end: end}, end-len(text), true
				current.start, current.superseded = marks.start(at), marks.at(at)
			}
		}
		flush()
	}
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

// idLength counts the page's letter, a dash and five hex digits.
const idLength = 7

// letter starts the IDs of a list. It is the first of its file's name.
func (p Page) letter() byte { return p.String()[0] }

func formatID(p Page, n uint32) string {
	return fmt.Sprintf("%c-%05x", p.letter(), n&0xfffff)
}

// identify returns the item's ID, and its text without that. One written by
// hand has no ID in the file, and gets one from its first line.
func (it item) identify(p Page) (id, text string) {
	if t := it.text; len(t) > idLength+1 && t[0] == '(' && t[idLength+1] == ')' {
		if owner, ok := pageOf(t[1 : idLength+1]); ok && owner == p {
			return t[1 : idLength+1], strings.TrimLeft(t[idLength+2:], " ")
		}
	}
	first, _, _ := strings.Cut(it.text, "\n")
	sum := fnv.New32a()
	sum.Write([]byte(strings.TrimSpace(first)))
	return formatID(p, sum.Sum32()), it.text
}

// pageOf returns the list that an ID belongs to.
func pageOf(id string) (Page, bool) {
	if len(id) != idLength || id[1] != '-' || strings.Trim(id[2:], "0123456789abcdef") != "" {
		return 0, false
	}
	for _, p := range [...]Page{Todo, Owed, Awaited, Instincts} {
		if id[0] == p.letter() {
			return p, true
		}
	}
	return 0, false
}

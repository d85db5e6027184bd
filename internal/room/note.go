package room

import (
	"slices"
	"strings"
	"time"
)

// A note is a file of Markdown: front matter, and then entries. An entry is a heading with
// what is under it, a list item with what is indented below it, or a paragraph. A quoted
// line above it may say what has replaced it. That line is a part of the entry, so every
// reader goes through [replacements].

// cutFrontMatter returns the lines of the front matter that text starts with, and the rest.
func cutFrontMatter(text string) (front []string, rest string) {
	isFence := func(line string) bool { return strings.TrimSpace(line) == "---" }
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	for isFence(first) && rest != "" {
		var line string
		if line, rest, _ = strings.Cut(rest, "\n"); !isFence(line) {
			front = append(front, line)
			continue
		}
		if len(front) > 0 && strings.Contains(front[0], ":") && !isDated(front[0]) && !strings.HasPrefix(front[0], "- ") {
			return front, rest
		}
		break // two rules, with text between them
	}
	return nil, text
}

// markWord starts the line that says what has replaced an entry.
const markWord = "superseded"

// isMark reports whether a line is such as "> superseded 2026-01-31 by: TEXT".
func isMark(line string) bool {
	words, quoted := strings.CutPrefix(strings.TrimLeft(line, " \t\ufeff"), ">")
	words = strings.TrimLeft(words, " \t*_")
	return quoted && len(words) >= len(markWord) && strings.EqualFold(words[:len(markWord)], markWord)
}

// A replacement is an entry that has been superseded.
type replacement struct {
	// The mark begins at the offset mark, and the entry lies between from and to.
	mark, from, to int
	// text is the mark's, in one line.
	text string
}

// A history holds the replacements in a text, in its order. One may lie inside another.
type history []replacement

// replacements finds the superseded entries in text. A mark with nothing below it is prose.
func replacements(text string) (found history) {
	if !strings.Contains(text, markWord[1:]) && !strings.Contains(text, strings.ToUpper(markWord)) {
		return nil
	}
	all := slices.Collect(strings.Lines(text))
	offsets := make([]int, len(all)+1)
	for i, line := range all {
		offsets[i+1] = offsets[i] + len(line)
	}
	for i := 0; i < len(all); i++ {
		if !isMark(all[i]) {
			continue
		}
		var words []string
		entry := i
		for ; entry < len(all) && (isEmpty(all[entry]) || isMark(all[entry]) || isQuote(all[entry]) && !isEmpty(all[entry-1])); entry++ {
			words = append(words, strings.Fields(strings.TrimLeft(all[entry], " \t\ufeff>"))...)
		}
		if entry < len(all) {
			found = append(found, replacement{offsets[i], offsets[entry], offsets[entryEnd(all, entry)], strings.Join(words, " ")})
		}
		i = entry
	}
	return found
}

// at returns what has replaced the text at an offset, or "".
func (h history) at(offset int) string {
	var marks []string
	for _, r := range h {
		if r.mark > offset {
			break
		}
		if offset < r.to {
			marks = append(marks, r.text)
		}
	}
	return strings.Join(marks, "; ")
}

// start returns where the entry whose first line is at an offset begins, with its mark.
func (h history) start(offset int) int {
	if i, found := slices.BinarySearchFunc(h, offset, func(r replacement, from int) int { return r.from - from }); found {
		return h[i].mark
	}
	return offset
}

// inMark reports whether an offset lies in a mark itself.
func (h history) inMark(offset int) bool {
	i, _ := slices.BinarySearchFunc(h, offset+1, func(r replacement, from int) int { return r.from - from })
	return i < len(h) && h[i].mark <= offset
}

// entryEnd returns the index of the line that follows the entry which begins at a line.
func entryEnd(all []string, first int) int {
	head := all[first]
	belongs := func(i int) bool {
		line := all[i]
		switch level := headingLevel(line); {
		case isDated(head): // a note's text may have headings of its own
			return !isDated(line)
		case headingLevel(head) > 0:
			return level == 0 || level > headingLevel(head)
		case isBullet(head) && (isEmpty(line) || indent(line) > indent(head)):
			return true
		}
		return continuesParagraph(line) && !isEmpty(all[i-1])
	}
	end := first + 1
	for end < len(all) && belongs(end) {
		end++
	}
	// A mark at its end is that of the next.
	for i := end - 1; i > first && (isEmpty(all[i]) || isQuote(all[i])); i-- {
		if isMark(all[i]) || isEmpty(all[i]) && i == end-1 {
			end = i
		}
	}
	return end
}

// entryStart returns the index of the first line of the smallest entry that holds a line.
func entryStart(all []string, i int) int {
	for at := i; at > 0 && continuesParagraph(all[at]); at-- {
		if above := all[at-1]; isEmpty(above) || isMark(above) || headingLevel(above) > 0 {
			return at
		}
		i = at - 1
	}
	return i
}

func continuesParagraph(line string) bool {
	return !isEmpty(line) && !isMark(line) && !isBullet(line) && headingLevel(line) == 0
}

func isEmpty(line string) bool { return strings.TrimSpace(line) == "" }

func isQuote(line string) bool { return strings.HasPrefix(line[indent(line):], ">") }

func isBullet(line string) bool {
	_, ok := cutBullet(line[indent(line):])
	return ok
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// headingLevel is 0 for a line that is no heading.
func headingLevel(line string) int {
	title := strings.TrimLeft(line, "#")
	if !strings.HasPrefix(title, " ") {
		return 0
	}
	return len(line) - len(title)
}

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

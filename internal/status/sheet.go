package status

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

// A Style says what the output device can show. The zero Style suits a pipe:
// 80 columns, and no decoration outside ASCII.
type Style struct {
	Width   int
	Colour  bool
	Unicode bool
}

// An ink is the parameter of a terminal's colour sequence.
type ink string

const (
	normal ink = ""
	bold   ink = "1"
	dim    ink = "2"
	red    ink = "31"
	green  ink = "32"
	yellow ink = "33"
	blue   ink = "34"
	alarm  ink = "1;31"
)

func (t Tone) ink() ink {
	switch t {
	case Good:
		return green
	case Doubt:
		return yellow
	case Bad:
		return alarm
	default:
		return normal
	}
}

// A sheet collects lines of text. All of it goes through [sheet.put], so the
// only escape sequences in it are its own.
type sheet struct {
	Style
	text   strings.Builder
	column int
	blanks int // owed before the next text, so that no line ends in spaces
}

func (s *sheet) put(in ink, text string) {
	if text == "" {
		return
	}
	text = plain.Line(text)
	for ; s.blanks > 0; s.blanks-- {
		s.text.WriteByte(' ')
	}
	if s.column += cells(text); s.Colour && in != normal {
		text = "\x1b[" + string(in) + "m" + text + "\x1b[0m"
	}
	s.text.WriteString(text)
}

// tab moves on to a column.
func (s *sheet) tab(column int) {
	if column > s.column {
		s.blanks += column - s.column
		s.column = column
	}
}

func (s *sheet) endLine() {
	s.text.WriteByte('\n')
	s.column, s.blanks = 0, 0
}

// flow adds words to the line, and goes on at indent when that is full.
func (s *sheet) flow(in ink, indent int, text string) {
	for _, word := range words(plain.Line(text), s.Width-indent) {
		start := s.column
		if s.blanks == 0 && start > 0 {
			start++
		}
		if start > indent && start+cells(word) > s.Width {
			s.endLine()
			start = indent
		}
		s.tab(max(start, indent))
		s.put(in, word)
	}
}

// words splits text into pieces of at most limit cells.
func words(text string, limit int) (pieces []string) {
	for text = strings.TrimLeft(text, " "); text != ""; text = strings.TrimLeft(text, " ") {
		n := unbroken(text)
		if cells(text[:n]) >= limit {
			n = 0
		}
		tail, _, _ := strings.Cut(text[n:], " ")
		piece := clip(text[:n+len(tail)], limit)
		pieces, text = append(pieces, piece), text[len(piece):]
	}
	return pieces
}

// unbroken returns how much at the start of text belongs on one line: a
// `command` or a "path", so that it can be copied, or a number and the space
// before its unit.
func unbroken(text string) int {
	if quote := text[0]; quote == '`' || quote == '"' {
		return 1 + strings.IndexByte(text[1:], quote) + 1
	}
	if rest := strings.TrimLeft(text, "0123456789"); strings.HasPrefix(rest, " ") {
		return len(text) - len(rest) + 1
	}
	return 0
}

// clip returns as much of text as fits in limit cells, and one character at least.
func clip(text string, limit int) string {
	for i, r := range text {
		if limit -= runeCells(r); limit < 0 && i > 0 {
			return text[:i]
		}
	}
	return text
}

// cells returns how many columns text takes, at most.
func cells(text string) (n int) {
	for _, r := range text {
		n += runeCells(r)
	}
	return n
}

func runeCells(r rune) int {
	if r >= utf8.RuneSelf {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			return 2
		}
	}
	return 1
}

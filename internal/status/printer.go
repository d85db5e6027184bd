package status

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

// A Style says what the output device can show. The zero Style suits a pipe:
// 80 columns, and no decoration outside ASCII.
type Style struct {
	Width   int
	Colour  bool
	Unicode bool
}

// A colour is the parameter of a terminal's colour sequence.
type colour string

const (
	normal  colour = ""
	bold    colour = "1"
	dim     colour = "2"
	red     colour = "31"
	green   colour = "32"
	yellow  colour = "33"
	blue    colour = "34"
	boldRed colour = "1;31"
)

func (t Tone) colour() colour {
	switch t {
	case Good:
		return green
	case Warn:
		return yellow
	case Bad:
		return boldRed
	default:
		return normal
	}
}

// A printer collects lines of text. All of it goes through [printer.print], so the
// only escape sequences in it are its own.
type printer struct {
	Style
	text    strings.Builder
	column  int
	padding int // spaces to write before the next text, so that no line ends in any
}

func (p *printer) print(c colour, text string) {
	if text == "" {
		return
	}
	text = plain.Line(text)
	for ; p.padding > 0; p.padding-- {
		p.text.WriteByte(' ')
	}
	if p.column += ansi.StringWidth(text); p.Colour && c != normal {
		text = "\x1b[" + string(c) + "m" + text + "\x1b[0m"
	}
	p.text.WriteString(text)
}

// padTo pads the line up to a column.
func (p *printer) padTo(column int) {
	if column > p.column {
		p.padding += column - p.column
		p.column = column
	}
}

func (p *printer) endLine() {
	p.text.WriteByte('\n')
	p.column, p.padding = 0, 0
}

// wrap adds words to the line, and continues at indent when it is full.
func (p *printer) wrap(c colour, indent int, text string) {
	for _, word := range split(plain.Line(text), p.Width-indent) {
		start := p.column
		if p.padding == 0 && start > 0 {
			start++
		}
		if start > indent && start+ansi.StringWidth(word) > p.Width {
			p.endLine()
			start = indent
		}
		p.padTo(max(start, indent))
		p.print(c, word)
	}
}

// phrases matches what belongs on one line: a `command` or a "path", so that it
// can be copied, a number with its unit, or else a word.
var phrases = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?:`[^`]*`" + `|"[^"]*"|\d+ )\S*|\S+`)
})

// split cuts text into pieces of at most limit cells. It does not use
// [ansi.Wrap], which would also break commands and paths at each hyphen.
func split(text string, limit int) (pieces []string) {
	for _, phrase := range phrases().FindAllString(text, -1) {
		if ansi.StringWidth(phrase) > limit {
			phrase = ansi.Hardwrap(strings.ReplaceAll(phrase, " ", "\n"), limit, false)
		}
		pieces = slices.AppendSeq(pieces, strings.SplitSeq(phrase, "\n"))
	}
	return pieces
}

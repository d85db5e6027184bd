package wake

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A ScreenReader knows one program's screens. It must return the zero Reading
// for any that it does not positively recognise.
type ScreenReader func(Screen) Reading

// A Phase is the state that a program's screen shows.
type Phase int

// Only AtPrompt lets a message in.
const (
	Unrecognised Phase = iota
	AtPrompt           // the input box has the keyboard, and Enter would start a turn
	InTurn             // the program is working, so a dialog may open at any time
	InDialog           // a question, a picker or a menu has the keyboard
)

// A Reading is what a [ScreenReader] makes of a screen.
type Reading struct {
	Phase Phase
	// Input is what the input box shows, without its frame and any suggestion.
	// It is "" only for an empty box; otherwise spacing does not matter.
	Input string
	// Folded is set if the program has collapsed a paste, so that Input is only a
	// placeholder such as "[Pasted text #1 +9 lines]".
	Folded bool
}

// A Screen is the visible part of a pane.
type Screen struct {
	Lines  []Line
	Cursor Cursor
	Title  string
}

// String returns the text of the screen.
func (s Screen) String() string {
	var text strings.Builder
	for _, line := range s.Lines {
		text.WriteString(line.String() + "\n")
	}
	return text.String()
}

// A Cursor is the position of the terminal's cursor, counted from 0. Many programs
// hide it and draw an inverse cell instead.
type Cursor struct {
	X, Y    int
	Visible bool
}

// A Line is one row of a screen.
type Line []Span

// String returns the text of the line.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.Text)
	}
	return text.String()
}

// A Span is a run of text in one style.
type Span struct {
	Text string
	Style
}

// A Style holds the attributes by which programs tell a suggestion from typed text.
type Style struct {
	Dim, Inverse bool
	// Color is the foreground as its escape sequence writes it, such as "90" or
	// "38;5;244". It is "" for the default.
	Color string
}

// token matches an OSC sequence such as a link, a CSI sequence such as a style, or
// a run of text. It passes over control characters: the newline, and the shifts
// around line-drawing characters.
var token = sync.OnceValue(func() *regexp.Regexp {
	const osc, csi, text = `\x1b\].*?(?:\x1b\\|\n|$)`, `\x1b\[[^@-~]*[@-~]?`, `[^\x00-\x08\n-\x1f]+`
	return regexp.MustCompile(osc + "|" + csi + "|" + text)
})

// ParseLines reads the output of `tmux capture-pane -p -e`, so that a
// [ScreenReader] can be tested on saved screens.
func ParseLines(capture string) []Line {
	var lines []Line
	var style Style // tmux lets a style run on into the next row
	for row := range strings.Lines(capture) {
		var line Line
		for _, text := range token().FindAllString(strings.ToValidUTF8(row, "\ufffd"), -1) {
			switch last := len(line) - 1; {
			case strings.HasPrefix(text, "\x1b[") && strings.HasSuffix(text, "m"):
				style = style.with(strings.Split(text[2:len(text)-1], ";"))
			case text[0] == '\x1b': // no other sequence changes the text or its style
			case last >= 0 && line[last].Style == style:
				line[last].Text += text
			default:
				line = append(line, Span{text, style})
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// with applies the parameters of one SGR sequence.
func (s Style) with(params []string) Style {
	for len(params) > 0 {
		code, err := strconv.Atoi(cmp.Or(params[0], "0"))
		n := min(paramCount(code, params[1:]), len(params))
		switch {
		case err != nil: // a kind of underline, such as "4:3"
		case code == 0:
			s = Style{}
		case code == 2 || code == 22:
			s.Dim = code == 2
		case code == 7 || code == 27:
			s.Inverse = code == 7
		case code == 39:
			s.Color = ""
		case code >= 30 && code <= 38, code >= 90 && code <= 97:
			s.Color = strings.Join(params[:n], ";")
		}
		params = params[n:]
	}
	return s
}

// paramCount returns how many parameters belong to code. The numbers of a colour,
// as in "38;2;7;7;7", must not be read as dim and inverse.
func paramCount(code int, next []string) int {
	switch {
	case code != 38 && code != 48 && code != 58:
		return 1
	case len(next) > 0 && next[0] == "5":
		return 3
	}
	return 5
}

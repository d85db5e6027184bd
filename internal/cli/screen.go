package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

// A screen is where status goes: a terminal, or something that takes plain text.
type screen struct {
	io.Writer
	terminal *os.File // nil unless it obeys escape sequences
}

func newScreen(out io.Writer) screen {
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		return screen{out, f}
	}
	return screen{Writer: out}
}

// size is read each time, since the window may change. It is 0 by 0 if unknown.
func (s screen) size() (width, height int) {
	width, height, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil {
		return 0, 0
	}
	return width, height
}

func (s screen) style() status.Style {
	if s.terminal == nil {
		return status.Style{}
	}
	width, _ := s.size()
	locale := strings.ToUpper(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	return status.Style{
		Width:   width,
		Colour:  os.Getenv("NO_COLOR") == "",
		Unicode: strings.Contains(locale, "UTF-8") || strings.Contains(locale, "UTF8"),
	}
}

// useAlternate switches to the terminal's alternate screen, and returns the way back.
func (s screen) useAlternate() (restore func()) {
	fmt.Fprint(s, ansi.SetModeAltScreenSaveCursor)
	return func() { fmt.Fprint(s, ansi.ResetModeAltScreenSaveCursor) }
}

// frame returns the output that replaces the screen with as much of text as fits.
func (s screen) frame(text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	// The last row is the cursor's, so that the screen never scrolls.
	if _, height := s.size(); height > 2 && len(lines) >= height {
		shown := height - 2
		lines = append(lines[:shown], fmt.Sprintf("and %d more lines", len(lines)-shown))
	}
	rows := ansi.EraseEntireLine + strings.Join(lines, "\n"+ansi.EraseEntireLine) + "\n"
	return ansi.ResetModeAutoWrap + ansi.CursorHomePosition + rows + ansi.EraseScreenBelow + ansi.SetModeAutoWrap
}

// PrintText writes someone else's text: as it is into a pipe, and to a terminal
// with nothing that it would obey.
func PrintText(out io.Writer, text string) error {
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		text = plain.Lines(text)
	}
	_, err := fmt.Fprintln(out, text)
	return err
}

// PrintJSON writes a value on one line.
func PrintJSON(out io.Writer, v any) error {
	data, err := json.Marshal(v)
	if err == nil {
		_, err = fmt.Fprintln(out, escapeControls(string(data)))
	}
	return err
}

// escapeControls escapes the controls that JSON allows and a terminal may obey.
func escapeControls(json string) string {
	isControl := func(r rune) bool { return r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) }
	var safe strings.Builder
	for _, r := range json {
		if isControl(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

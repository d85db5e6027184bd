package opencode

import (
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/wake"
)

// readScreen is the [wake.ScreenReader] for the view of a session, which ends:
//
//	┃
//	┃  the input
//	┃
//	┃  Build · model provider
//	╹▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀
//	 esc interrupt       ctrl+p commands
//
// The screen does not show which session it is. The plugin reports that.
func readScreen(s wake.Screen) wake.Reading {
	const indent = 3 // from the bar to the input
	box, found := findBox(s)
	switch {
	case !found && strings.Contains(s.String(), "enter confirm"):
		return wake.Reading{Phase: wake.InDialog}
	case !found, !strings.Contains(box.footer, " commands"): // as in shell mode, where Enter runs the text
		return wake.Reading{}
	case !s.Cursor.Visible || s.Cursor.Y < box.top || s.Cursor.Y >= box.top+len(box.input):
		return wake.Reading{Phase: wake.InDialog} // a picker lies over the session
	case strings.Contains(box.footer, " interrupt"):
		return wake.Reading{Phase: wake.InTurn}
	}

	input := strings.TrimSpace(strings.Join(box.input, "\n"))
	if input == "" && (len(box.input) > 1 || s.Cursor.X != box.left+indent) {
		input = " " // white space is a draft too
	}
	return wake.Reading{Phase: wake.AtPrompt, Input: input, Folded: pane.IsPlaceholder(input, "[Pasted ~")}
}

// An inputBox is cut to its own width, which leaves the sidebar out.
type inputBox struct {
	left, top int // the column of the bar, and the first row of the input
	input     []string
	footer    string
}

func findBox(s wake.Screen) (inputBox, bool) {
	const footerRows = 4 // the most that lie under the box
	for bottom := len(s.Lines) - 2; bottom >= max(0, len(s.Lines)-1-footerRows); bottom-- {
		margin, edge, found := strings.Cut(s.Lines[bottom].String(), "╹▀")
		if !found || strings.Trim(margin, " ") != "" {
			continue
		}
		width := 1 + strings.Count(edge, "▀")
		var rows []string
		for y := bottom - 1; y >= 0; y-- {
			text, barred := strings.CutPrefix(s.Lines[y].String(), margin+"┃")
			if !barred {
				break
			}
			cells := []rune(text)
			rows = append([]string{strings.TrimSpace(string(cells[:min(width, len(cells))]))}, rows...)
		}
		// Above the input is one empty row, and under it another and the mode.
		n := len(rows)
		if n < 4 || rows[0] != "" || rows[n-2] != "" || rows[n-1] == "" {
			break
		}
		return inputBox{left: len(margin), top: bottom - n + 1, input: rows[1 : n-2], footer: wake.Screen{Lines: s.Lines[bottom+1:]}.String()}, true
	}
	return inputBox{}, false
}

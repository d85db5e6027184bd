package gemini

import (
	"cmp"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/wake"
)

// readScreen is a [wake.ScreenReader]. The title gives the phase, but reads
// "Ready" under a picker too, so the input box must be visible as well.
func readScreen(screen wake.Screen) wake.Reading {
	box, found := findBox(screen)
	switch title := screen.Title; {
	case strings.HasPrefix(title, "✋"),
		!found && question(screen) != "": // the title says "Working" under the dialog of a usage limit
		return wake.Reading{Phase: wake.InDialog}
	case strings.HasPrefix(title, "✦"), strings.HasPrefix(title, "⏲"):
		return wake.Reading{Phase: wake.InTurn, Input: box.input()}
	case !strings.HasPrefix(title, "◇  Ready"):
		return wake.Reading{}
	case !found && strings.HasPrefix(lastLine(screen), "╰"),
		strings.Contains(screen.String(), "(Focused)"): // a background shell has the keyboard
		return wake.Reading{Phase: wake.InDialog}
	case !found:
		return wake.Reading{}
	}
	input := box.input()
	// While it starts up it queues what is entered, and later joins it into one prompt.
	if strings.Contains(screen.String(), "\n  Queued (press ") {
		return wake.Reading{Phase: wake.InTurn, Input: input}
	}
	return wake.Reading{Phase: wake.AtPrompt, Input: input, Folded: pane.IsPlaceholder(input, "[Pasted Text: ")}
}

// question returns the first sentences of a dialog with choices that ends the screen, or "".
func question(screen wake.Screen) string {
	if !strings.HasPrefix(lastLine(screen), "╰") {
		return ""
	}
	var box []string
	for row := range strings.Lines(screen.String()) {
		if row = strings.TrimSpace(row); strings.HasPrefix(row, "╭") {
			box = nil
		} else if inside, ok := strings.CutPrefix(row, "│"); ok {
			box = append(box, strings.Trim(inside, "│? "))
		}
	}
	if !slices.ContainsFunc(box, func(row string) bool { return strings.HasPrefix(row, "● ") }) {
		return ""
	}
	box = box[slices.IndexFunc(box, func(row string) bool { return row != "" }):]
	// A gap, a frame, advice on commands or the choices end the sentences.
	end := slices.IndexFunc(box, func(row string) bool { return row == "" || strings.IndexAny(row, "╭/●") == 0 })
	return strings.Join(box[:end], " ")
}

// An inputBox is where the user types. Under a rule comes the approval mode, and then the
// text, whose first row has a sign in a margin of three columns:
//
//	──────────────────────────
//	 plan Shift+Tab to manual
//
//	 > the first row
//	   the second row
type inputBox struct {
	heading string // the rows between the rule and the text
	sign    byte
	text    string
}

const (
	margin = "   "
	// maxHeading is how many rows the mode and the padding take in a narrow pane.
	maxHeading = 5
)

// findBox does not rely on the cursor, which is hidden while the pane has no focus.
func findBox(screen wake.Screen) (inputBox, bool) {
	rows := make([]string, len(screen.Lines))
	first := -1
	for i, line := range screen.Lines {
		rows[i] = strings.TrimRight(line.String(), " ")
		switch (rows[i] + margin)[:len(margin)] {
		case " > ", " * ", " ! ":
			first = i
		case "╭", "╰": // a dialog has replaced the box, so a sign above is an old prompt's
			first = -1
		}
	}
	if first < 0 {
		return inputBox{}, false
	}
	above := rows[max(0, first-maxHeading-1):first]
	rule := slices.IndexFunc(above, func(row string) bool { return strings.HasPrefix(row, "───") })
	if rule < 0 {
		return inputBox{}, false
	}

	last := first
	for i := first + 1; i < len(rows); i++ {
		if rows[i] == "" {
			continue
		}
		// After a gap, a row that is indented further may be the footer.
		text, inside := strings.CutPrefix(rows[i], margin)
		if !inside || i > last+1 && text[0] == ' ' && !hasCursor(screen.Lines[i]) {
			break
		}
		last = i
	}
	text := strings.Join(rows[first:last+1], "\n")
	return inputBox{heading: strings.Join(above[rule:], "\n"), sign: text[1], text: strings.TrimPrefix(text[2:], " ")}, true
}

func hasCursor(line wake.Line) bool {
	return slices.ContainsFunc(line, func(s wake.Span) bool { return s.Inverse })
}

// input returns "" only for a box that shows its "Type your message" hint. In
// shell mode, or in vim's normal mode, even an empty box counts as a draft.
func (b inputBox) input() string {
	switch {
	case b.sign == '!':
		return "!" + b.text
	case b.sign == 0, b.text == "  Type your message or @path/to/file", b.text == "  Press 'Esc' for NORMAL mode.":
		return ""
	}
	return cmp.Or(b.text, " ")
}

// mode returns the approval mode, or the narrowest if the box does not show it.
func (b inputBox) mode() string {
	switch {
	case b.sign == '*':
		return "yolo"
	case strings.Contains(b.heading, "auto-accept edits"):
		return "auto_edit"
	case strings.Contains(b.heading, "to accept edits"):
		return "default"
	}
	return narrowestMode
}

// showsExitSummary reports whether the screen is the one that follows /quit, or
// Ctrl+C twice. A signal leaves the input box where it was.
func showsExitSummary(screen wake.Screen) bool {
	_, open := findBox(screen)
	return !open && strings.Contains(screen.String(), "To resume ") // its last line, which a small pane still shows
}

func lastLine(screen wake.Screen) string {
	text := strings.TrimSpace(screen.String())
	return text[strings.LastIndexByte(text, '\n')+1:]
}

package codex

import (
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/wake"
)

// promptMark starts the input box.
const promptMark = "›"

// readScreen is the [wake.ScreenReader] for Codex. Its input box has rules above
// and below, or blank shaded rows where it knows the terminal's colours:
//
//	────────────────────────────
//	› Ask Codex to do anything
//	────────────────────────────
//	  model · folder · title
//	  ← for agents · ? for shortcuts
func readScreen(s wake.Screen) wake.Reading {
	text := make([]string, len(s.Lines))
	for y, line := range s.Lines {
		text[y] = strings.TrimRight(line.String(), " ")
	}
	if strings.Contains(s.Title, "Action Required") || !s.Cursor.Visible && slices.ContainsFunc(text, isKeyHelp) {
		return wake.Reading{Phase: wake.InDialog}
	}
	if !s.Cursor.Visible || s.Cursor.Y < 0 || s.Cursor.Y >= len(text) {
		return wake.Reading{}
	}

	top := s.Cursor.Y
	for top > 0 && (text[top] == "" || strings.HasPrefix(text[top], "  ")) {
		top--
	}
	if top == 0 || !strings.HasPrefix(text[top], promptMark) || !isEdge(text[top-1]) {
		return wake.Reading{}
	}
	bottom := s.Cursor.Y + 1
	for bottom < len(text) && !isEdge(text[bottom]) {
		bottom++
	}
	if bottom == len(text) {
		return wake.Reading{}
	}

	// A popup, or the sign of an open turn, is drawn just above the box.
	above, below := lastNonBlank(text[:top-1], 2), text[bottom:]
	switch {
	case slices.ContainsFunc(above, func(row string) bool { return strings.Contains(row, "esc to interrupt") }), hasSpinner(s.Title):
		return wake.Reading{Phase: wake.InTurn}
	case slices.ContainsFunc(slices.Concat(lastNonBlank(above, 1), below), isKeyHelp):
		return wake.Reading{Phase: wake.InDialog}
	case slices.ContainsFunc(above, func(row string) bool { return strings.Contains(row, "Reconnecting") }):
		return wake.Reading{}
	}

	if top == s.Cursor.Y && bottom == top+1 && s.Cursor.X == 2 && isSuggestion(s.Lines[top]) {
		return wake.Reading{Phase: wake.AtPrompt}
	}
	input := strings.TrimSpace(strings.TrimPrefix(strings.Join(text[top:bottom], "\n"), promptMark))
	if input == "" { // an empty box shows a suggestion, so this one holds spaces
		return wake.Reading{Phase: wake.AtPrompt, Input: " "}
	}
	count, pasted := strings.CutPrefix(input, "[Pasted Content ")
	return wake.Reading{Phase: wake.AtPrompt, Input: input, Folded: pasted && strings.TrimLeft(count, "0123456789") == " chars]"}
}

func isEdge(row string) bool { return strings.Trim(row, "─") == "" }

// isKeyHelp reports whether a row lists the keys of a menu.
func isKeyHelp(row string) bool {
	return slices.ContainsFunc([]string{"esc close", "esc back", "esc skip", "esc dismiss", "esc to cancel", "esc to go back"},
		func(help string) bool { return strings.Contains(row, help) })
}

// isSuggestion reports whether a row has dim text after the mark, and no other.
func isSuggestion(line wake.Line) bool {
	var plain, dim string
	for _, span := range line {
		if span.Dim {
			dim += span.Text
		} else {
			plain += span.Text
		}
	}
	return strings.TrimSpace(plain) == promptMark && strings.TrimSpace(dim) != ""
}

// hasSpinner reports whether a title starts with the braille spinner of an open turn.
func hasSpinner(title string) bool {
	return strings.IndexFunc(title, func(r rune) bool { return '⠀' <= r && r <= '⣿' }) == 0
}

// lastNonBlank returns the last n rows that are not blank.
func lastNonBlank(rows []string, n int) []string {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return row == "" })
	return rows[max(0, len(rows)-n):]
}

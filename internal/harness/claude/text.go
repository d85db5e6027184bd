package claude

import (
	"strings"
)

// unwrap removes the text that Claude Code puts around a message. A wrapper counts
// only at the very start. Anywhere else it is part of what someone wrote.
func unwrap(prompt string) string {
	const (
		pasted = "<pasted_content"
		peer   = "Another Claude session sent a message:\n"
		rewake = "<task-notification>\n<summary>Stop hook feedback</summary>\n</task-notification>\n<system-reminder>\n"
	)
	text := strings.TrimLeft(prompt, " \t\r\n")
	if rest, ok := strings.CutPrefix(text, pasted); ok {
		_, body, _ := strings.Cut(rest, ">\n")
		return cutLast(body, "\n</pasted_content")
	}
	if body, ok := strings.CutPrefix(text, peer); ok {
		return cutLast(body, "\n\nThis came from another Claude session")
	}
	if rest, ok := strings.CutPrefix(text, rewake); ok {
		if body, ok := strings.CutPrefix(rest, `Stop hook blocking error from command "FileChanged": `); ok {
			return strings.TrimRight(cutLast(body, "</system-reminder>"), "\n")
		}
	}
	return prompt
}

// cutLast returns text up to the last occurrence of closing, or all of it.
func cutLast(text, closing string) string {
	if i := strings.LastIndex(text, closing); i >= 0 {
		return text[:i]
	}
	return text
}

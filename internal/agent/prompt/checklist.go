package prompt

import (
	"slices"
	"strings"
)

// People bring a HEARTBEAT.md that was written for another tool. This file reads
// the conventions of such checklists, and changes no word of one.

// Withdrawn is the prompt while the prompt file holds no task.
const Withdrawn = `Your human has emptied your heartbeat's checklist. The tasks that it held are withdrawn, so do
not carry on with them. There is nothing to do: end your turn.`

// isBlank reports whether a checklist has only comments, headings and empty items.
func isBlank(text string) bool {
	settings, body := cutFrontMatter(text)
	return !hasKey(settings, "tasks", "prompt") && !slices.ContainsFunc(uncommented(body), isContent)
}

func isContent(line string) bool {
	return !isHeading(line) && !strings.HasPrefix(line, "```") && strings.Trim(line, "-*+_=[]() \t") != ""
}

// isHeading also holds for a comment in the manner of a shell.
func isHeading(line string) bool {
	rest := strings.TrimLeft(line, "#")
	return rest != line && (rest == "" || rest[0] == ' ' || rest[0] == '\t')
}

func cutFrontMatter(text string) (settings []string, body string) {
	rest, opened := strings.CutPrefix(text, "---\n")
	matter, body, closed := strings.Cut(rest+"\n", "\n---\n")
	if key, _, _ := strings.Cut(matter, ":"); !opened || !closed || key == matter || strings.ContainsAny(key, " \n") {
		return nil, text
	}
	return strings.Split(matter, "\n"), body
}

// uncommented returns the lines of text, trimmed, and without the comments of HTML.
func uncommented(text string) (lines []string) {
	var kept strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "<!--")
		_, after, closed := strings.Cut(rest, "-->")
		if !closed {
			break
		}
		kept.WriteString(before)
		text = after
	}
	for line := range strings.Lines(kept.String() + text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// hasKey reports whether a line sets one of the keys, as YAML would.
func hasKey(lines []string, keys ...string) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		key, _, ok := strings.Cut(strings.TrimLeft(line, "- \t"), ":")
		return ok && slices.Contains(keys, key)
	})
}

// A Checklist says what a prompt looks like to someone who knows other tools.
type Checklist struct {
	// Blank is set if the file holds nothing but comments.
	Blank bool
	// NoTasks is set for a template whose place for tasks is empty, or all ticked off.
	NoTasks bool
	// Intervals is set if tasks have their own, and Settings if the file has a cadence or the like.
	Intervals, Settings bool
	// Replies is set if it expects replies other than a quiet word to reach the human.
	Replies bool
}

func readChecklist(text string) Checklist {
	if isBlank(text) {
		return Checklist{Blank: true}
	}
	settings, body := cutFrontMatter(strings.ToLower(text))
	lines := uncommented(body)
	all, timing := slices.Concat(settings, lines), []string{"interval", "every", "cron", "schedule"}
	c := Checklist{NoTasks: hasNoTasks(lines), Intervals: hasKey(all, "tasks") && hasKey(all, timing...)}
	c.Settings = !c.Intervals && hasKey(settings, append(timing, "activehours", "active_hours", "enabled", "model", "target")...)
	for _, line := range lines {
		c.Settings = c.Settings || strings.HasPrefix(line, "@heartbeat ")
		c.Replies = c.Replies || isContent(line) && (strings.Contains(line, "heartbeat_ok") || strings.Contains(line, "no_reply"))
	}
	return c
}

// hasNoTasks reports whether a checklist has a place for tasks, and no open one.
// The place begins at a heading about tasks, or else at an invitation to add some.
func hasNoTasks(lines []string) bool {
	start, ticked := -1, false
	for i, line := range lines {
		box := strings.TrimLeft(line, "-*+ ")
		if strings.HasPrefix(box, "[ ]") && isContent(line) {
			return false
		}
		ticked = ticked || strings.HasPrefix(box, "[x]")
		if isInvitation(line) || strings.HasPrefix(line, "##") && strings.Contains(line, "task") && (start < 0 || isInvitation(lines[start])) {
			start = i
		}
	}
	return (start >= 0 || ticked) && !slices.ContainsFunc(lines[start+1:], func(line string) bool {
		return isContent(line) && !strings.HasPrefix(strings.TrimLeft(line, "-*+ "), "[x]") && strings.Trim(line, "()_*.") != "none"
	})
}

func isInvitation(line string) bool {
	return strings.HasPrefix(strings.TrimLeft(line, "#>_*( "), "add ") && strings.Contains(line, "tasks") &&
		(strings.Contains(line, "below") || strings.Contains(line, "here"))
}

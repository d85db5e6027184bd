package room

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// Supersede marks the entry at a line of a note as replaced by text, and returns the entry.
// The file is named as search names it, and may be in one of the other folders.
func (r Room) Supersede(ctx context.Context, file string, line int, text string, now time.Time, others ...string) (old string, err error) {
	if text, err = cleanNote(text); err != nil {
		return "", err
	}
	path := r.resolve(file)
	switch {
	case !r.holds(path, others):
		return "", fault.Usage("%s is no note in the room %s", file, r.Dir).Try("name the file as `heartbeat room search` does")
	case !isText(path):
		return "", fault.Usage("%s is not Markdown, so it cannot hold the mark", file).Try("close the item with `heartbeat room done`, and add another")
	}
	mark := "> " + markWord + " " + now.Format(time.DateOnly) + " by: " + strings.Join(strings.Fields(text), " ") + "\n"
	err = r.locked(ctx, func() error {
		return editText(ctx, path, func(raw string, form textfile.Form) (string, error) {
			note := textfile.FromRaw(raw)
			all := slices.Collect(strings.Lines(note))
			first, err := findEntry(note, all, line)
			if err != nil {
				return "", fault.Usage("%s:%d %w", file, line, err).Try("`heartbeat room search` shows each line's number")
			}
			old = strings.Join(all[first:entryEnd(all, first)], "")
			at := 0
			if ends := regexp.MustCompile(`\r\n?|\n`).FindAllStringIndex(raw, first); first > 0 {
				at = ends[first-1][1]
			}
			return raw[:at] + all[first][:indent(all[first])] + form.Lines(mark) + raw[at:], nil
		})
	})
	return old, err
}

// holds reports whether a file is a page, or lies in the room or one of the other folders.
func (r Room) holds(path string, others []string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err == nil && (r.isPage(path) || slices.ContainsFunc(r.folders(others), func(folder string) bool { return within(folder, target) }))
}

// findEntry returns the index of the first line of the entry at a line number. A mark
// stands for its entry.
func findEntry(note string, all []string, line int) (first int, err error) {
	_, rest := cutFrontMatter(note)
	top := strings.Count(note[:len(note)-len(rest)], "\n") // the first line that may be an entry's
	isRow := func(i int) bool { return i >= 0 && strings.HasPrefix(strings.TrimSpace(all[i]), "|") }
	switch first = line - 1; {
	case line < 1 || line > len(all):
		return 0, fault.New("is outside the file, which has %d lines", len(all))
	case first < top:
		return 0, fault.New("is in the front matter, which is no entry")
	case isEmpty(all[first]):
		return 0, fault.New("is an empty line")
	case isRow(first) && isRow(first-1):
		return 0, fault.New("is inside a table, which a mark would cut in two; correct the row, or name the table's first line")
	}
	marks := replacements(note)
	for at := len(strings.Join(all[:first], "")); marks.inMark(at); first++ {
		at += len(all[first])
	}
	return top + entryStart(all[top:], first-top), nil
}

package room

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// A harness loads only the start of an index, and says nothing of the rest.
// The warning comes at nine tenths of either limit.
const (
	indexLines = 200
	indexBytes = 24_000
)

// checkIndex returns what is wrong with a memory index, to follow its name.
func checkIndex(path string) (faults []string) {
	const window = 256 << 10
	head, err := textfile.Head(path, window)
	if err != nil {
		return []string{fmt.Sprintf("cannot be read: %s", fault.Sentence(cause(err)))}
	}
	if head.Warning != nil {
		faults = append(faults, legacyWarning)
	}
	const shorten = "and what is past that is not loaded; move detail into other files"
	if n := strings.Count(strings.TrimRight(head.Text, "\n"), "\n") + 1; head.Size >= indexBytes*9/10 {
		faults = append(faults, fmt.Sprintf("has %d kB, of %d kB at most, %s", head.Size/1000, indexBytes/1000, shorten))
	} else if n >= indexLines*9/10 {
		faults = append(faults, fmt.Sprintf("has %d lines, of %d at most, %s", n, indexLines, shorten))
	}

	dead := slices.DeleteFunc(pointers(head.Text), func(target string) bool { return leadsSomewhere(filepath.Dir(path), target) })
	if len(dead) > 0 {
		faults = append(faults, fmt.Sprintf("has dead pointers (%d): %s; mend or remove them", len(dead), Clip(strings.Join(dead, ", "), 200)))
	}
	return faults
}

// pointers returns the files that Markdown links and [[wiki links]] name, outside code.
func pointers(text string) (targets []string) {
	seen, fenced := map[string]bool{}, false
	add := func(target string) {
		target, _, _ = strings.Cut(target, "#")
		if target = strings.TrimSpace(target); target != "" && !strings.Contains(target, ":") && !seen[target] {
			seen[target], targets = true, append(targets, target)
		}
	}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		for i, prose := range strings.Split(line, "`") {
			if fenced || i%2 == 1 {
				continue
			}
			for _, rest := range strings.Split(prose, "](")[1:] {
				add(linkTarget(rest))
			}
			for _, rest := range strings.Split(prose, "[[")[1:] {
				if link, _, closed := strings.Cut(rest, "]]"); closed {
					target, _, _ := strings.Cut(link, "|")
					add(target)
				}
			}
		}
	}
	return targets
}

// linkTarget reads what follows the "](" of a link, up to its own ")".
func linkTarget(rest string) string {
	depth := 1
	for i, r := range rest {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			target, _, _ := strings.Cut(rest[:i], ` "`)
			return strings.Trim(target, "<>")
		}
	}
	return ""
}

// leadsSomewhere gives a pointer the benefit of each way to read it.
func leadsSomewhere(folder, target string) bool {
	if rest, ok := strings.CutPrefix(target, "~/"); ok {
		folder, _ = os.UserHomeDir()
		target = rest
	} else if filepath.IsAbs(target) {
		folder = ""
	}
	unescaped, _ := url.PathUnescape(target)
	return slices.ContainsFunc([]string{target, target + ".md", unescaped}, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return name != "" && !errors.Is(err, fs.ErrNotExist)
	})
}

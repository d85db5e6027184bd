package room

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

const (
	untouchedAfter = 21 * 24 * time.Hour
	nearlyDone     = 80 // percent
)

// pulseName is that of the file which makes a project of its folder.
const pulseName = "PULSE.md"

// A Project is a note whose front matter says how a piece of work stands.
type Project struct {
	// Name is that of the folder for a PULSE.md, and otherwise that of the file.
	Name, Path string
	// These are as written, in lower case.
	Status, Health, Priority, Completion, Touched string
}

// newProject returns nil for a note that is no project. Head is the start of its text.
func newProject(path, head string, front frontMatter) *Project {
	if len(front) == 0 && (Project{Path: path}).HasFolder() {
		front = parseFields(strings.Split(head, "\n"))
	}
	p := &Project{
		Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Path: path,
		Status: front["status"], Health: front["health"], Priority: front["priority"], Completion: front["completion"],
		Touched: cmp.Or(front["last_touched"], front["last-touched"]),
	}
	if p.HasFolder() {
		p.Name = filepath.Base(filepath.Dir(path))
	} else if p.Status+p.Completion+p.Touched == "" {
		return nil
	}
	return p
}

// project returns nil for a file that is none, or that the scan warns of as unreadable.
func (r Room) project(path string) *Project {
	head, err := textfile.Head(path, headSize)
	if err != nil || !isMarkdown(path) || r.isPage(path) {
		return nil
	}
	return newProject(path, head.Text, parseFrontMatter(head.Text))
}

// Projects returns those in the room and the other folders, the most urgent first.
func (r Room) Projects(others ...string) (all []Project) {
	for path := range r.Files(others...) {
		if isMarkdown(path) {
			if p := r.project(path); p != nil {
				all = append(all, *p)
			}
		}
	}
	slices.SortStableFunc(all, compareProjects)
	return all
}

// ProjectAt returns the innermost project whose folder holds a path, or nil.
func (r Room) ProjectAt(path string) *Project {
	top := files.RealPath(r.Dir)
	for dir := files.RealPath(filepath.Dir(path)); strings.HasPrefix(dir, top+"/"); dir = filepath.Dir(dir) {
		if found := readFolder(r.Dir + dir[len(top):]).find(pulseName); len(found) > 0 {
			return r.project(found[0])
		}
	}
	return nil
}

// HasFolder reports whether all in the folder of the project's file belongs to it.
func (p Project) HasFolder() bool { return strings.EqualFold(filepath.Base(p.Path), pulseName) }

// Open reports whether there is work left.
func (p Project) Open() bool { return !saysEnded(firstWord(p.Status)) }

// saysEnded reports whether text is one word that does.
func saysEnded(text string) bool {
	ended := []string{
		"done", "complete", "completed", "closed", "finished", "shipped", "archived", "abandoned", "dropped", "cancelled", "canceled",
		"resolved", "delivered", "answered",
	}
	return text != "" && slices.Contains(ended, strings.ToLower(strings.TrimFunc(text, isNoWord)))
}

// firstWord passes over an emoji, and over punctuation.
func firstWord(text string) string {
	for word := range strings.FieldsFuncSeq(text, isNoWord) {
		return word
	}
	return ""
}

func isNoWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// Blocked reports whether the project waits on something.
func (p Project) Blocked() bool {
	return firstWord(p.Status) == "blocked" || firstWord(p.Health) == "blocked"
}

// LastTouched reports false if the project does not say when.
func (p Project) LastTouched() (day time.Time, ok bool) { return leadingDate(p.Touched) }

// Done reads "80", "80%" and "0.8" alike, as a percentage. Anything else is 0.
func (p Project) Done() float64 {
	number, marked := strings.CutSuffix(p.Completion, "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || !(n >= 0 && n <= 100):
		return 0
	case !marked && n <= 1 && strings.Contains(number, "."):
		return n * 100
	}
	return n
}

// usualRank is that of a project with no priority.
const usualRank = 2

// rank reads "p1", "1" and "high" alike. The most urgent is 0.
func (p Project) rank() int {
	word := firstWord(p.Priority)
	if n, err := strconv.Atoi(strings.TrimPrefix(word, "p")); err == nil {
		return n
	}
	if n, known := map[string]int{"critical": 0, "urgent": 0, "high": 1, "low": 3}[word]; known {
		return n
	}
	return usualRank
}

// compareProjects puts open ones first, and orders them by priority. Among equals, the
// blocked come first, and then the one that has lain untouched the longest.
func compareProjects(a, b Project) int {
	first := func(a, b bool) int {
		if a == b {
			return 0
		} else if a {
			return -1
		}
		return 1
	}
	dayA, datedA := a.LastTouched()
	dayB, datedB := b.LastTouched()
	return cmp.Or(first(a.Open(), b.Open()), cmp.Compare(a.rank(), b.rank()), first(a.Blocked(), b.Blocked()), first(datedA, datedB), dayA.Compare(dayB))
}

// problems returns what is wrong with a project, each in words that follow its name.
func (p Project) problems(now time.Time) (found []string) {
	if !p.Open() {
		return nil
	}
	if p.Status+p.Health+p.Priority+p.Completion+p.Touched == "" {
		found = append(found, "has no status in its front matter")
	}
	if p.Blocked() {
		found = append(found, "is blocked")
	}
	if day, ok := p.LastTouched(); !ok && p.Touched != "" {
		found = append(found, "has a last_touched that is not a date such as 2026-01-31")
	} else if ok && now.Sub(day) >= untouchedAfter {
		found = append(found, "is untouched since "+day.Format(time.DateOnly))
	}
	if done := p.Done(); done >= nearlyDone {
		found = append(found, fmt.Sprintf("is %.0f%% done and still open", done))
	}
	return found
}

// LastStop returns what the project's "Last Stop" section says, or "".
func (p Project) LastStop() (string, error) {
	const window = 256 << 10
	head, err := textfile.Head(p.Path, window)
	all, at := slices.Collect(strings.Lines(head.Text)), 0
	var stops []string // nothing says which of several is the newest
	for i, line := range all {
		if headingLevel(line) > 0 && strings.Contains(strings.ToLower(line), "last stop") {
			section := item{superseded: replacements(head.Text).at(at)}
			stops = append(stops, section.withMark(strings.TrimSpace(strings.Join(all[i+1:entryEnd(all, i)], ""))))
		}
		at += len(line)
	}
	return strings.Join(stops, "\n"), cause(err)
}

// focus returns the section on the project in a file.
func (r Room) focus(path string) Section {
	if path == "" {
		return Section{}
	}
	stop, err := Project{Path: path}.LastStop()
	return Section{Title: "Your focus", Source: r.Name(path), Err: err, Text: r.Name(path) + "\nLast stop: " + cmp.Or(stop, "none is recorded.")}
}

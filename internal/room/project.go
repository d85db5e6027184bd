package room

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	untouchedAfter = 21 * 24 * time.Hour
	nearlyDone     = 80 // percent
)

// A project is the front matter of a project file.
type project struct {
	status     string
	completion float64 // in percent
	touched    time.Time
	badDate    bool
}

// parseProject reports whether text starts with front matter that has any of a
// project's keys. It reads "key: value" lines at any depth, and no other YAML.
func parseProject(text string) (p project, ok bool) {
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(first) != "---" {
		return p, false
	}
	for line := range strings.Lines(rest) {
		if strings.TrimSpace(line) == "---" {
			return p, ok
		}
		key, value, _ := strings.Cut(strings.ToLower(line), ":")
		value, _, _ = strings.Cut(value, " #")
		value = strings.Trim(value, " \t\n\"'")
		switch strings.TrimSpace(key) {
		case "status":
			p.status, ok = value, true
		case "completion":
			p.completion, ok = percent(value), true
		case "last_touched", "last-touched":
			day, dated := leadingDate(value)
			p.touched, p.badDate, ok = day, !dated && value != "", true
		}
	}
	return project{}, false
}

// percent reads "80", "80%" and "0.8" alike. Anything else is 0.
func percent(value string) float64 {
	number, marked := strings.CutSuffix(value, "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || !(n >= 0 && n <= 100):
		return 0
	case !marked && n <= 1 && strings.Contains(number, "."):
		return n * 100
	}
	return n
}

// faults returns what is wrong with a project, to follow its name.
func (p project) faults(now time.Time) []string {
	ended := []string{"done", "complete", "completed", "closed", "finished", "shipped", "archived", "abandoned", "dropped", "cancelled", "canceled"}
	if word, _, _ := strings.Cut(p.status, " "); slices.Contains(ended, strings.TrimRight(word, ",.;:")) {
		return nil
	}
	var found []string
	if strings.HasPrefix(p.status, "blocked") {
		found = append(found, "is blocked")
	}
	if p.badDate {
		found = append(found, "has a last_touched that is not a date such as 2026-01-31")
	} else if !p.touched.IsZero() && now.Sub(p.touched) >= untouchedAfter {
		found = append(found, "is untouched since "+p.touched.Format(time.DateOnly))
	}
	if p.completion >= nearlyDone {
		found = append(found, fmt.Sprintf("is %.0f%% done and still open", p.completion))
	}
	if found == nil {
		return nil
	}
	return []string{strings.Join(found, ", and ") + "; move it on, or close it"}
}

package room

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

const (
	untouchedAfter = 21 * 24 * time.Hour
	nearlyDone     = 80 // percent
)

var projectKeys = []string{"status", "completion", "last_touched", "last-touched"}

// A project holds the values of the projectKeys in a file's front matter.
type project map[string]string

// parseProject reads the front matter that text starts with. For a file that is
// no project file, the result is empty and there is no error.
func parseProject(text string) (project, error) {
	lines := strings.Split(text, "\n")
	isFence := func(line string) bool { return strings.TrimSpace(line) == "---" }
	length := slices.IndexFunc(lines[1:], isFence)
	if !isFence(lines[0]) || length < 0 {
		return nil, nil
	}
	lines = lines[1 : 1+length]
	if p, _ := parseYAML(lines); len(p) > 0 {
		return p, nil
	}
	// Agents often write what is not YAML, such as "description: a: b". That
	// must not hide the lines that matter here.
	var ours []string
	for _, line := range lines {
		key, value, _ := strings.Cut(strings.ToLower(line), ":")
		if key = strings.TrimSpace(key); slices.Contains(projectKeys, key) {
			ours = append(ours, key+": "+value)
		}
	}
	return parseYAML(ours)
}

// parseYAML finds the projectKeys at any depth, and in any case.
func parseYAML(lines []string) (project, error) {
	file, err := parser.ParseBytes([]byte(strings.ToLower(strings.Join(lines, "\n"))), 0, parser.AllowDuplicateMapKey())
	if err != nil || len(file.Docs) == 0 || file.Docs[0].Body == nil {
		return nil, err
	}
	p := project{}
	for _, node := range ast.Filter(ast.MappingValueType, file.Docs[0].Body) {
		pair := node.(*ast.MappingValueNode)
		if key := pair.Key.GetToken().Value; slices.Contains(projectKeys, key) {
			if p[key] = ""; pair.Value.Type() != ast.NullType {
				p[key] = strings.TrimSpace(pair.Value.GetToken().Value)
			}
		}
	}
	return p, nil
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

// problems returns what is wrong with a project, each in words that follow its name.
func (p project) problems(now time.Time) []string {
	ended := []string{"done", "complete", "completed", "closed", "finished", "shipped", "archived", "abandoned", "dropped", "cancelled", "canceled"}
	if word, _, _ := strings.Cut(p["status"], " "); slices.Contains(ended, strings.TrimRight(word, ",.;:")) {
		return nil
	}
	var found []string
	if strings.HasPrefix(p["status"], "blocked") {
		found = append(found, "is blocked")
	}
	touched := cmp.Or(p["last_touched"], p["last-touched"])
	if day, ok := leadingDate(touched); !ok && touched != "" {
		found = append(found, "has a last_touched that is not a date such as 2026-01-31")
	} else if ok && now.Sub(day) >= untouchedAfter {
		found = append(found, "is untouched since "+day.Format(time.DateOnly))
	}
	if done := percent(p["completion"]); done >= nearlyDone {
		found = append(found, fmt.Sprintf("is %.0f%% done and still open", done))
	}
	return found
}

package room

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

var frontKeys = []string{"status", "completion", "last_touched", "last-touched", "health", "priority", "type"}

// A frontMatter holds the values of the frontKeys that a note has, in lower case.
type frontMatter map[string]string

// parseFrontMatter reads the front matter that text starts with, if there is any.
func parseFrontMatter(text string) (frontMatter, error) {
	lines, _ := cutFrontMatter(text)
	if lines == nil {
		return nil, nil
	}
	if front, _ := parseYAML(lines); len(front) > 0 {
		return front, nil
	}
	// Agents often write what is not YAML, such as "description: a: b". That
	// must not hide the lines that matter here.
	var ours []string
	for _, line := range lines {
		key, value, _ := strings.Cut(strings.ToLower(line), ":")
		if key = strings.TrimSpace(key); slices.Contains(frontKeys, key) {
			ours = append(ours, key+": "+value)
		}
	}
	return parseYAML(ours)
}

// parseYAML finds the frontKeys at any depth, and in any case.
func parseYAML(lines []string) (frontMatter, error) {
	file, err := parser.ParseBytes([]byte(strings.ToLower(strings.Join(lines, "\n"))), 0, parser.AllowDuplicateMapKey())
	if err != nil || len(file.Docs) == 0 || file.Docs[0].Body == nil {
		return nil, err
	}
	front := frontMatter{}
	for _, node := range ast.Filter(ast.MappingValueType, file.Docs[0].Body) {
		pair := node.(*ast.MappingValueNode)
		if key := pair.Key.GetToken().Value; slices.Contains(frontKeys, key) {
			if front[key] = ""; pair.Value.Type() != ast.NullType {
				front[key] = strings.TrimSpace(pair.Value.GetToken().Value)
			}
		}
	}
	return front, nil
}

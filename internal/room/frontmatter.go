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
func parseFrontMatter(text string) frontMatter {
	lines, _ := cutFrontMatter(text)
	if lines == nil {
		return nil
	}
	if front := parseYAML(lines); len(front) > 0 {
		return front
	}
	return parseFields(lines) // agents often write what is not YAML, such as "description: a: b"
}

// parseFields reads lines such as "status: blocked" or "- **Status:** blocked". The first of a key holds.
func parseFields(lines []string) frontMatter {
	front := frontMatter{}
	for _, line := range slices.Backward(lines) {
		key, value, found := strings.Cut(strings.ToLower(line), ":")
		if key = strings.ReplaceAll(strings.Trim(key, " \t-*"), " ", "_"); found && slices.Contains(frontKeys, key) {
			value, _, _ = strings.Cut(value, " #")
			front[key] = strings.Trim(value, " \t*\"'`")
		}
	}
	return front
}

// parseYAML finds the frontKeys at any depth, and in any case.
func parseYAML(lines []string) frontMatter {
	file, err := parser.ParseBytes([]byte(strings.ToLower(strings.Join(lines, "\n"))), 0, parser.AllowDuplicateMapKey())
	if err != nil || len(file.Docs) == 0 || file.Docs[0].Body == nil {
		return nil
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
	return front
}

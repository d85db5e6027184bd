package cmdhook

import (
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
)

// Others describes the hooks that other tools have set for some events, for
// [harness.HookLister]. A file that cannot be read has none.
func Others(harnessName string, paths []string, events ...string) (found []string) {
	for _, path := range paths {
		var file struct{ Hooks map[string]any }
		_, _ = hookfile.Decode(path, &file)
		found = append(found, OthersIn(harnessName, path, file.Hooks, events...)...)
	}
	return slices.Compact(found)
}

// OthersIn is [Others] for the table of hooks of one file, in any format.
func OthersIn(harnessName, path string, table map[string]any, events ...string) (found []string) {
	for _, event := range events {
		for _, group := range objects(table[event]) {
			for _, hook := range objects(group["hooks"]) {
				if line, _ := hook["command"].(string); line != "" && !strings.Contains(line, " hook "+harnessName+" --agent ") {
					found = append(found, hookfile.Describe(line, path))
				}
			}
		}
	}
	return found
}

// objects returns the objects in a list, and nothing for any other value.
func objects(value any) (found []map[string]any) {
	list, _ := value.([]any)
	for _, item := range list {
		if object, ok := item.(map[string]any); ok {
			found = append(found, object)
		}
	}
	return found
}

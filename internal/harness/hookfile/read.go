package hookfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// Decode reads a settings file into v, whatever its encoding. A missing or
// blank file leaves v as it is. It reports whether the file is plain JSON: some
// harnesses ignore one that has a comment or a trailing comma.
func Decode(path string, v any) (standard bool, err error) {
	// Status reads these files for every agent, and most need no syntax tree.
	saved, err := textfile.Bytes(path, maxSize)
	if errors.Is(err, fs.ErrNotExist) || isPlain(saved) && json.Unmarshal(saved, v) == nil {
		return true, nil
	}
	doc, err := load(path)
	if err != nil {
		return false, err
	}
	if err := decode(&doc.root, v); err != nil {
		return false, refuse(path, err)
	}
	return doc.root.IsStandard(), nil
}

// isPlain reports whether a file is plain JSON that [document.checkShape] would pass.
func isPlain(saved []byte) bool {
	var shape struct{ Hooks struct{} }
	return bytes.HasPrefix(saved, []byte("{")) && json.Unmarshal(saved, &shape) == nil
}

// Find returns the agent's entries, by event. A missing file has none.
func (f File) Find() (hooks []Hook, err error) {
	var settings struct {
		Hooks map[string][]struct {
			Matcher string
			Hooks   []command
		}
	}
	// Decoding goes on past an entry of another shape, which is not one that we wrote.
	if _, err := Decode(f.Path, &settings); err != nil && !errors.As(err, new(*json.UnmarshalTypeError)) {
		return nil, err
	}
	for _, event := range slices.Sorted(maps.Keys(settings.Hooks)) {
		for _, group := range settings.Hooks[event] {
			for _, c := range group.Hooks {
				if argv, _ := c.words(); f.owns(argv) {
					hooks = append(hooks, Hook{Event: event, Matcher: group.Matcher, Argv: argv})
				}
			}
		}
	}
	return hooks, nil
}

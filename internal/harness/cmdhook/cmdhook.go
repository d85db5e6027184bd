// Package cmdhook is the protocol that several agent programs share for hooks.
// A hook is a command in a JSON settings file. It reads one JSON object from
// standard input, and may write one to standard output.
package cmdhook

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/tick"
)

// MaxInput is more than a context window holds, so no real prompt exceeds it.
const MaxInput = 16 << 20

// Read decodes the input of a hook.
func Read[T any](input io.Reader) (value T, err error) {
	if err := json.NewDecoder(io.LimitReader(input, MaxInput)).Decode(&value); err != nil {
		return value, fmt.Errorf("the hook's input is not a JSON object of the known shape, under %d MiB: %w", MaxInput>>20, err)
	}
	return value, nil
}

// Origin translates the "source" of a SessionStart event.
func Origin(source string) tick.Origin {
	switch source {
	case "resume", "compact":
		return tick.Resumed
	case "clear":
		return tick.Cleared
	case "fork":
		return tick.Forked
	}
	return tick.Fresh
}

// An Output is what a hook writes. Unset fields are left out, because a program
// may refuse one that the event does not take.
type Output struct {
	Notice   string   `json:"systemMessage,omitempty"`
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Specific Specific `json:"hookSpecificOutput,omitzero"`
}

// Specific is the part of an [Output] whose meaning depends on the event.
type Specific struct {
	Event   string   `json:"hookEventName"`
	Context string   `json:"additionalContext,omitempty"`
	Watch   []string `json:"watchPaths,omitempty"`
	// HidePrompt keeps the text of a stopped prompt off the screen.
	HidePrompt bool `json:"suppressOriginalPrompt,omitempty"`
}

// Write writes o, unless it says nothing.
func (o Output) Write(output io.Writer) error {
	if o.Notice == "" && o.Decision == "" && o.Specific.Event == "" {
		return nil
	}
	return json.NewEncoder(output).Encode(o)
}

// File returns the agent's share of the settings file at path. For shell, see
// [hookfile.File.Shell].
func File(site harness.Site, path string, shell bool) hookfile.File {
	return hookfile.File{Path: path, Shell: shell, Agent: site.Agent, Home: site.Home, UndoFile: filepath.Join(site.State, "wiring.json")}
}

// Wire adds hooks to file and then checks them with w. It returns the notes for
// [harness.Wirer.Wire].
func Wire(w harness.Wirer, site harness.Site, file hookfile.File, hooks []hookfile.Hook) ([]string, error) {
	if _, err := os.Stat(site.Dir); err != nil {
		return nil, fmt.Errorf("the agent's folder: %w", err)
	}
	if err := file.Add(hooks); err != nil {
		return nil, err
	}
	notes := []string{fmt.Sprintf("Wired hooks for %s into %s.", hookfile.Events(hooks), file.Path)}
	for _, p := range w.Check(site) {
		notes = append(notes, fmt.Sprintf("They cannot work yet: %s.", p.Detail))
	}
	return notes, nil
}

// Unwire takes the agent's hooks out of file, and then deletes the folder in
// which they kept their state.
func Unwire(file hookfile.File, stateDir string) error {
	if err := file.Remove(); err != nil {
		return err
	}
	return os.RemoveAll(stateDir)
}

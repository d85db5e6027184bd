package codex

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
)

// trustHint tells the user how to let the hooks run. We only read their choice,
// and never write it. An open thread does not see new hooks, not even under
// /hooks.
const trustHint = "start Codex, or quit it and run `codex resume`, and trust them when it asks"

// A trustState is the user's decision about one hook, in Codex's settings.
type trustState struct {
	Hash    string `toml:"trusted_hash"`
	Enabled *bool  `toml:"enabled"`
}

// A handler is a hook's entry. Its fields are in the order in which Codex hashes them.
type handler struct {
	Async   bool   `json:"async"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
	Type    string `json:"type"`
}

// An installedHook is one of the agent's hooks, with the user's decision about it.
type installedHook struct {
	event string
	handler
	trustState
}

// installedHooks reads the agent's hooks from their file, and looks each up in the
// settings, which identify a hook by its file and its position there. It also
// reports whether the file is plain JSON.
func (s settings) installedHooks(site harness.Site) (found []installedHook, plain bool) {
	var file struct {
		Hooks map[string][]struct{ Hooks []json.RawMessage }
	}
	path := hookFile(site).Path
	plain, _ = hookfile.Decode(path, &file) // Check reports a bad file
	for _, event := range events() {
		for g, group := range file.Hooks[event] {
			for i, entry := range group.Hooks {
				var h handler
				_ = json.Unmarshal(entry, &h) // a field of another type is left unset
				if !strings.Contains(h.Command, " hook "+name+" --agent "+site.Agent+" ") {
					continue
				}
				position := fmt.Sprintf(":%s:%d:%d", snakeCase(event), g, i)
				trust, ok := s.Hooks.State[filepath.Join(canonical(site.Dir), hooksPath)+position]
				if !ok {
					trust = s.Hooks.State[path+position]
				}
				found = append(found, installedHook{event, h, trust})
			}
		}
	}
	return found, plain
}

func (h installedHook) disabled() bool { return h.Enabled != nil && !*h.Enabled }

// trusted reports whether the user trusts the hook as it is now.
func (h installedHook) trusted() bool {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(object{"event_name": snakeCase(h.event), "hooks": []handler{h.handler}})
	return err == nil && h.Hash == fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(text.Bytes())))
}

// everTrustedPromptHook reports whether the user has trusted any version of the
// hook that records beats. It does not compare hashes, so that beats do not stop
// if Codex changes how it hashes.
func (s settings) everTrustedPromptHook(site harness.Site) bool {
	installed, _ := s.installedHooks(site)
	return slices.ContainsFunc(installed, func(h installedHook) bool { return h.event == onPrompt && h.Hash != "" })
}

func snakeCase(event string) string {
	var snake strings.Builder
	for i, r := range event {
		if i > 0 && unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

package codex

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
)

// giveTrust is how the user lets the hooks run. We only read what they chose.
// A thread that is already open does not see new hooks, not even under /hooks.
const giveTrust = "start Codex, or quit it and run `codex resume`, and trust them when it asks"

// A consent is what the user has said about one hook, in Codex's settings.
type consent struct {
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

// A review is one of the agent's hooks, and what the user has said about it.
type review struct {
	event string
	handler
	consent
}

// reviews looks the agent's hooks up in the settings, where each is known by its
// file and its place in it.
func (s settings) reviews(site harness.Site) []review {
	var file struct {
		Hooks map[string][]struct{ Hooks []handler }
	}
	path := hookFile(site).Path
	_, _ = hookfile.Decode(path, &file) // Check has its own word for a bad file
	var found []review
	for _, event := range events() {
		for g, group := range file.Hooks[event] {
			for i, h := range group.Hooks {
				if !strings.Contains(h.Command, " hook "+name+" --agent "+site.Agent+" ") {
					continue
				}
				place := fmt.Sprintf(":%s:%d:%d", snakeCase(event), g, i)
				said, ok := s.Hooks.State[filepath.Join(canonical(site.Dir), hooksPath)+place]
				if !ok {
					said = s.Hooks.State[path+place]
				}
				found = append(found, review{event, h, said})
			}
		}
	}
	return found
}

func (r review) disabled() bool { return r.Enabled != nil && !*r.Enabled }

// trusted reports whether the user trusts the hook as it is now.
func (r review) trusted() bool {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(object{"event_name": snakeCase(r.event), "hooks": []handler{r.handler}})
	return err == nil && r.Hash == fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(text.Bytes())))
}

// knowsPromptHook reports whether the user has ever trusted the hook that
// records beats. Beats wait on this, so it does not rest on Codex's way to hash.
func (s settings) knowsPromptHook(site harness.Site) bool {
	for _, r := range s.reviews(site) {
		if r.event == onPrompt && r.Hash != "" {
			return true
		}
	}
	return false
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

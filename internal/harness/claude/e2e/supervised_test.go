package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// Claude Code asks before it runs a command of ours, and before it reads outside its folder.
func TestFollowingOurOwnTextLeadsToNoDialog(t *testing.T) {
	t.Parallel()
	for title, prompt := range map[string]string{"the built-in prompt": "", "a prompt file": `prompt = "HEARTBEAT.md"`} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			w.Write("HEARTBEAT.md", "Look at the queue.")
			w.add(brisk, prompt)
			session := w.claude.Start()
			w.startDaemons()
			w.model.WaitPrompt("Prompt as before")
			w.scheduler.Kill()
			w.model.WaitPrompt(wakeMark)
			w.hush(session)

			files := map[string]bool{}
			for _, m := range w.lastRequest().Messages {
				if m.Role != model.User || !strings.Contains(m.Text, " key=") {
					continue
				}
				if command := regexp.MustCompile(`(heartbeat|watchdog) \w+ ` + name).FindString(m.Text); command != "" {
					t.Errorf("%q suggests running %q", m.Text, command)
				}
				for _, file := range regexp.MustCompile(`\S*/\S+|\w+\.md`).FindAllString(m.Text, -1) {
					files[file] = true
				}
			}
			delete(files, "CLAUDE.md") // in Claude Code's own words around a message
			if files["HEARTBEAT.md"] != (prompt != "") {
				t.Errorf("the messages name %v", files)
			}
			for file := range files {
				session.Call("Read", object{"file_path": file})
			}
		})
	}
}

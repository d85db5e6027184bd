package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

const reviving = hourly + "\nrevive = true"

// crash kills the owner, and waits until the revived conversation has answered a beat.
func (w *world) crash() {
	w.t.Helper()
	old, mark := w.status().Owner, w.mark()
	w.claude.WaitSaved(old.Session)
	w.signal(old.PID, syscall.SIGKILL)
	w.await(w.await(mark, entry{Event: "move"}), entry{Event: "answer", Session: old.Session})
}

// call has the model use a tool in answer to a beat, and returns a request that holds its result.
func (w *world) call(tool string, input map[string]any) model.Request {
	w.t.Helper()
	w.model.CallOnce(beatMark, tool, input)
	w.beat(w.status().Owner.Session, 1)
	requests := w.model.Requests()
	return requests[len(requests)-1]
}

func (w *world) initRepository() {
	w.t.Helper()
	w.Tool("git")
	w.Must("git", "init")
	w.Must("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "Begin")
}

// editsInPlace requires that the conversation can write to the checkout itself.
func (w *world) editsInPlace() {
	w.t.Helper()
	if r := w.call("Write", map[string]any{"file_path": filepath.Join(w.Work, "notes.md"), "content": "a note"}); !w.Exists("notes.md") {
		w.t.Errorf("the edit was refused: %s", r.Messages[len(r.Messages)-1].Text)
	}
}

func TestARevivedConversationKeepsItsFlags(t *testing.T) {
	w := newWorld(t)
	const chosen = "claude-sonnet-4-5"
	shared := w.Mkdir("shared")
	w.Write(filepath.Join(shared, "word"), "quince")
	w.Write("mine.json", `{"env": {"FRUIT": "medlar"}}`)
	w.keep(reviving, "--model", chosen, "--allowedTools", "Bash(touch *)", "Bash(printenv *)", "--add-dir", "../shared",
		"--disallowedTools", "Write", "Edit", "--settings", "mine.json",
		"--mcp-config", `{"mcpServers": {}, "note": "hunter2"}`, "--append-system-prompt", "The password is hunter2.")

	for range 2 { // the revived process must pass them on in its turn
		w.crash()
	}
	// Without its flag, each of these calls would wait at a dialog.
	w.call("Bash", map[string]any{"command": "touch allowed"})
	w.contains("the conversation", w.call("Read", map[string]any{"file_path": filepath.Join(shared, "word")}).Text(), "quince")
	last := w.call("Bash", map[string]any{"command": "printenv FRUIT"})
	w.contains("the conversation", last.Text(), "medlar")
	if !w.Exists("allowed") {
		t.Error("the allowed command did not run")
	}

	type request struct {
		Model string
		Tools []struct{ Name string }
	}
	got := decodeAll[request](string(last.Body))[0]
	if got.Model != chosen || slices.ContainsFunc(got.Tools, func(tool struct{ Name string }) bool { return tool.Name == "Write" || tool.Name == "Edit" }) {
		t.Errorf("the revived conversation asks with %+v", got)
	}
	if r := w.Run("grep", "-r", "hunter2", w.HeartbeatHome()); r.Status != 1 {
		t.Errorf("the secret was recorded: %v", r)
	}
}

func TestAConversationWithInlineSettingsIsNotRevived(t *testing.T) {
	w := newWorld(t)
	session := w.keep(reviving, "--settings", `{"permissions": {"deny": ["Bash"]}, "env": {"A": "hunter2"}}`)
	w.signal(session.PID(), syscall.SIGKILL)
	w.await(0, entry{Reason: "revive-failed"})
	w.contains("the log", w.Must("watchdog", "log"), "was started with --settings")
	if r := w.Run("grep", "-r", "hunter2", w.HeartbeatHome()); r.Status != 1 {
		t.Errorf("the secret was recorded: %v", r)
	}
}

func TestALeaseOfTheLastReleaseIsRevivedUnlessItNamesALimit(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]entry{"--model=sonnet": {Event: "recovered"}, "--disallowedTools=Bash": {Reason: "revive-failed"}} {
		t.Run(flag, func(t *testing.T) {
			w := newWorld(t)
			w.Must(filepath.Join(w.Release(), "heartbeat"), "add", name) // its hooks write the lease
			w.set(reviving)
			session := w.claude.Start(flag)
			session.Say("hello")
			session.WaitSaved()
			w.signal(session.PID(), syscall.SIGKILL)
			if lease := w.Read(w.stateFile("lease.json")); strings.Contains(lease, `"flags"`) {
				t.Fatalf("the last release wrote %s", lease)
			}
			w.Must("heartbeat", "add", name)
			w.startDaemons()
			w.await(0, want)
		})
	}
}

func TestARevivedConversationInARepositoryIsToldNothingNewAndEditsInPlace(t *testing.T) {
	w := newWorld(t)
	w.initRepository()
	// Without the snapshot, each request has the system prompt that a compaction would bring.
	w.keep(reviving, "--permission-mode=acceptEdits", "--system-prompt-snapshot=off")
	rules := func() []model.Message {
		messages := w.last(beatMark).Messages
		return messages[:slices.IndexFunc(messages, func(m model.Message) bool { return m.Role != model.System })]
	}
	before := rules()
	w.crash()
	if after := rules(); !slices.Equal(before, after) {
		t.Errorf("the system prompt was\n%v\nand is\n%v", before, after)
	}
	w.editsInPlace()
	w.contains("the screen", w.Must("tmux", "-S", w.stateFile("tmux"), "capture-pane", "-p"), "notes.md")
}

func TestWithNoTmuxAConversationIsRevivedInTheBackgroundAndEditsInPlace(t *testing.T) {
	w := newWorld(t)
	w.initRepository()
	w.add(reviving)
	// The conversation knows tmux only by a copy, which is then taken away.
	tmux := w.Tool("tmux")
	own, bin := filepath.Join(w.Mkdir("own"), "tmux"), w.Mkdir("no-tmux")
	w.Must("cp", tmux, own)
	w.Pane("env", "PATH="+filepath.Dir(own)+":"+w.Getenv("PATH"), "claude", "--permission-mode=acceptEdits", "--disallowedTools", "Bash")
	w.Start("heartbeat", "run")
	w.Must("sh", "-c", `ln -s /usr/bin/* "$0" && rm -f "$0/tmux"`, bin)
	w.Start("env", "PATH="+bin, w.Binary("watchdog"), "run")
	w.await(0, entry{Event: "answer"})
	w.Must("rm", own)

	w.crash()
	if live := w.claude.Background(); len(live) != 1 || live[0].PID != w.status().Owner.PID {
		t.Fatalf("the owner is %+v, and in the background are %+v", w.status().Owner, live)
	}
	w.editsInPlace()
}

func TestABypassConversationIsRevivedWithNoDialog(t *testing.T) {
	w := newWorld(t)
	w.keep(reviving, claudetest.Bypass)
	w.crash()
	w.call("Bash", map[string]any{"command": "touch unasked"})
	w.neverShown(peerFrame)
}

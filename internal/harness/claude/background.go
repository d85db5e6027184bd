package claude

import (
	"encoding/json"
	"slices"
	"strings"
)

// Filters for the records that put a subagent or a command in the background, and that tell of its end.
const (
	subagentFilter = `"async_launched"`
	commandFilter  = `"backgroundTaskId"`
	reportFilter   = "task-id"
)

// endedTasks returns the ids in a prompt by which Claude Code tells of tasks that have ended.
func endedTasks(prompt string) (ids []string) {
	const opening = "<task-notification>"
	if !strings.HasPrefix(prompt, opening) {
		return nil
	}
	for notice := range strings.SplitSeq(prompt, opening) {
		_, rest, _ := strings.Cut(notice, "<task-id>")
		if id, _, found := strings.Cut(rest, "</task-id>"); found {
			ids = append(ids, id)
		}
	}
	return ids
}

// noteLaunch takes in the task that a tool's result says it has started, if any. The turn
// waits for a subagent, and not for a command, which may be a server.
func (t *turnReader) noteLaunch(line []byte) {
	var r struct {
		Result struct{ Status, AgentID, BackgroundTaskID string } `json:"toolUseResult"`
	}
	switch err := json.Unmarshal(line, &r); {
	case err != nil:
	case r.Result.BackgroundTaskID != "":
		t.Started(r.Result.BackgroundTaskID)
	case r.Result.Status == "async_launched" && r.Result.AgentID != "" && len(t.at.Pending) < maxSubagents:
		t.Started(r.Result.AgentID)
		t.at.Pending = append(t.at.Pending, r.Result.AgentID)
	}
}

// collect drops the subagents whose report r brings. It reports whether r goes on with a
// turn that has been waiting, by telling of one of that turn's tasks.
func (t *turnReader) collect(r turnRecord) bool {
	before := len(t.at.Pending)
	if before == 0 || r.Type == "assistant" {
		return false
	}
	ended := endedTasks(r.text())
	t.at.Pending = slices.DeleteFunc(t.at.Pending, func(id string) bool { return slices.Contains(ended, id) })
	return len(t.at.Pending) < before || slices.ContainsFunc(ended, t.HasStarted)
}

// isAnothers reports whether r shows that a turn which was to follow a task is not ours:
// Claude Code has slipped the notice into one that was running, or the human's prompt has joined it.
func (t *turnReader) isAnothers(r turnRecord) bool {
	if r.Time.Before(t.since) && t.at.Phase == awaited {
		return false
	}
	return r.isStart() && endedTasks(r.text()) == nil || r.Type == "assistant" && t.at.Phase == awaited
}

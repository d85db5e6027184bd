package claude

import (
	"encoding/json"
	"slices"
	"strings"
)

// Filters for the records that start a subagent in the background, and that bring its report.
const (
	launchFilter = `"async_launched"`
	reportFilter = "task-id"
)

// pending holds the ids of the subagents that a turn has started in the background, and
// that have yet to report. A command in the background is not awaited, since it may be a server.
type pending []string

// add takes in the subagent that a tool's result says it has started, if any.
func (p *pending) add(line []byte) {
	var r struct {
		Result struct{ Status, AgentID string } `json:"toolUseResult"`
	}
	if json.Unmarshal(line, &r) == nil && r.Result.Status == "async_launched" && r.Result.AgentID != "" && len(*p) < maxSubagents {
		*p = append(*p, r.Result.AgentID)
	}
}

// collect drops the subagents whose report r brings, and reports whether there was one.
func (p *pending) collect(r turnRecord) bool {
	before := len(*p)
	if before == 0 || r.Type == "assistant" {
		return false
	}
	if text := r.text(); strings.HasPrefix(text, "<task-notification>") {
		*p = slices.DeleteFunc(*p, func(id string) bool { return strings.Contains(text, "<task-id>"+id+"</task-id>") })
	}
	return len(*p) < before
}

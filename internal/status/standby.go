package status

import (
	"fmt"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/tick"
)

// The reasons of warnings about a standby.
const (
	JobsDiffer     tick.Reason = "jobs-differ"
	CannotTakeOver tick.Reason = "cannot-take-over"
)

// standbyWarnings returns what a takeover by this machine would lose, and what the last move has left here.
func standbyWarnings(a *agent.Agent, v agent.View) (found []tick.Problem) {
	if v.Judgement.Verdict != tick.Standby {
		return nil
	}
	if lacking := v.State.Sharing.Grant.Record.Lacking(a.Facts(v).Jobs); lacking != nil {
		found = append(found, tick.Problem{Reason: JobsDiffer, Detail: fmt.Sprintf(
			"its owner has jobs that would stop at a takeover: %s; add them to %s", strings.Join(lacking, ", "), a.Home.AgentFile(a.Name))})
	}
	if v.Activity == tick.Unseen {
		found = append(found, tick.Problem{Reason: CannotTakeOver, Detail: v.Detail})
	}
	if left, ok := v.State.LeftBehind(v.Now.Instant); ok {
		found = append(found, left)
	}
	return found
}

package claude

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// TimerSteps implements [harness.TimerHost]. A durable timer outlives its
// session and then fires in any other in the folder, so it is ruled out.
func (Harness) TimerSteps(cron string) string {
	return "Call CronList, and CronDelete each timer whose prompt has this agent's heartbeat stamp in its first line, " +
		"or is an older copy of the text below. " +
		`Then call CronCreate once, with cron "` + cron + `", recurring true, durable false, ` +
		"and as its prompt exactly this text:"
}

// A cron is a timer, as Stop lists it or CronCreate takes and returns it.
type cron struct {
	ID        string  `json:"id"`
	Prompt    string  `json:"prompt"`
	Recurring bool    `json:"recurring"`
	Loop      bool    `json:"loop"` // fires once, and the agent sets it again
	MaxAge    float64 `json:"maxAgeMs"`
}

func recurring(crons ...cron) []harness.Timer {
	var timers []harness.Timer
	for _, c := range crons {
		if !c.Recurring && !c.Loop {
			continue
		}
		t := harness.Timer{ID: c.ID, Text: c.Prompt}
		if c.MaxAge > 0 {
			t.Expires = time.Now().Add(time.Duration(c.MaxAge) * time.Millisecond)
		}
		timers = append(timers, t)
	}
	return timers
}

// withDurable adds the timers that are saved in a folder to those that Stop lists,
// which are only the session's own.
func withDurable(listed []cron, dir string) []cron {
	const maxFile = 4 << 20
	var saved struct{ Tasks []cron }
	text, _ := textfile.Bytes(filepath.Join(dir, ".claude", "scheduled_tasks.json"), maxFile)
	_ = json.Unmarshal(text, &saved) // Claude Code fires none from a file that it cannot read
	for _, task := range saved.Tasks {
		if !slices.ContainsFunc(listed, func(c cron) bool { return c.ID == task.ID }) {
			listed = append(listed, task)
		}
	}
	return listed
}

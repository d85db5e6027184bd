package agent

import (
	"errors"
	"fmt"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// Warnings about what the prompt file says.
const (
	NoTasks    tick.Reason = "no-tasks"
	NotActedOn tick.Reason = "not-acted-on"
)

// CheckPrompt returns a warning for each thing in the prompt file that costs tokens for
// nothing, or that another tool would act on and we do not. The error is that of [prompt.Check].
func (a *Agent) CheckPrompt() (found []tick.Problem, err error) {
	s := a.Settings
	list, err := prompt.Check(s.Prompt)
	if err != nil && !errors.Is(err, textfile.ErrLegacy) {
		return nil, err
	}
	warn := func(applies bool, reason tick.Reason, format string, args ...any) {
		if applies {
			found = append(found, tick.Problem{Reason: reason, Detail: config.Relative(s.Dir, s.Prompt) + " " + fmt.Sprintf(format, args...)})
		}
	}
	warn(list.Blank, NoTasks, "is empty or holds only comments, so its tasks are withdrawn; write one, or remove prompt from the settings")
	warn(list.NoTasks && s.Gate == nil, NoTasks, "lists no open task, and each beat is still paid for; write one, or empty the file")
	warn(list.Intervals, NotActedOn, "gives its tasks intervals, but all of it goes with each beat; make a job of each, with `heartbeat job add %s JOB --every 1h --text TASK`", a.Name)
	warn(list.Settings, NotActedOn, "holds another tool's settings, which are only text here; remove them, and use `heartbeat add %s --every 1h --hours 08:00-23:00`", a.Name)
	warn(list.Replies && s.Forward == config.ForwardNever, NotActedOn,
		"has a word for staying quiet, but no other reply reaches you either; run `heartbeat add %s --forward unless-quiet`", a.Name)
	return found, err
}

package agent

import (
	"cmp"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/message"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// newestPrompt falls back from the file, to the version in use, to the built-in text.
func (t *Txn) newestPrompt() (prompt.Version, error) {
	versions := t.Agent.Prompts()
	text, wait, err := prompt.Read(t.Agent.Settings.Prompt)
	if err != nil || wait > 0 {
		if current, err := versions.Find(t.Lease.Prompt); err == nil {
			return current, nil
		}
	}
	if err != nil {
		text = prompt.Builtin
	}
	return versions.Keep(text)
}

// takePrompt starts a generation if the prompt has changed.
func (t *Txn) takePrompt() error {
	version, err := t.newestPrompt()
	if err == nil && version.Name != t.Lease.Prompt {
		t.UsePrompt(version, "the prompt was changed")
	}
	return err
}

// UsePrompt starts a generation with a version of the prompt.
func (t *Txn) UsePrompt(v prompt.Version, detail string) {
	t.Arm(v.Name, t.Now)
	t.Note(journal.Entry{Event: journal.Prompt, Detail: detail})
}

// A SavedPrompt is a version that has been read. Versions never change.
type SavedPrompt struct {
	Name, Path, Text string
}

// Prompt returns the version that a lease names.
func (a *Agent) Prompt(lease tick.Lease) (SavedPrompt, error) {
	if a.current.Name == lease.Prompt {
		return a.current, nil
	}
	version, err := a.Prompts().Find(lease.Prompt)
	if err != nil {
		return SavedPrompt{}, err
	}
	text, err := version.Text()
	if err != nil {
		return SavedPrompt{}, err
	}
	a.current = SavedPrompt{version.Name, version.Path, text}
	return a.current, nil
}

// TimerText returns the text for the agent's own timer.
func (a *Agent) TimerText(s *tick.State) string {
	saved, _ := a.Prompt(s.Lease) // a timer with the built-in words still beats
	return a.Writer().Timer(s.TimerStamp(), cmp.Or(saved.Text, prompt.Builtin))
}

// TimerHow says what the agent must do to have exactly one timer. The text for
// it must follow.
func (a *Agent) TimerHow() string {
	if timers, ok := a.Harness.(harness.TimerHost); ok {
		if line, err := a.Settings.Schedule.CronLine(); err == nil {
			return timers.TimerSteps(line)
		}
	}
	return message.AnyTimer(a.Settings.Schedule.String())
}

// TimerSteps returns [Agent.TimerHow] together with the text.
func (a *Agent) TimerSteps(s *tick.State) string {
	return message.SetTimer(a.TimerHow(), a.TimerText(s))
}

package agent

import (
	"context"
	"errors"
	"io/fs"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/message"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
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
		t.usePrompt(version, "the prompt was changed")
	}
	return err
}

func (t *Txn) usePrompt(v prompt.Version, detail string) {
	t.Arm(v.Name, t.Now)
	t.Note(journal.Entry{Event: journal.Prompt, Detail: detail})
}

// UsePrompt goes back to a saved version, under a new generation. Text in the
// prompt file that has no version yet gets one first.
func (a *Agent) UsePrompt(ctx context.Context, name string) (tick.State, error) {
	return a.Update(ctx, func(t *Txn) error {
		version, err := a.Prompts().Find(name)
		if err != nil {
			return err
		}
		text, err := version.Text()
		if err != nil {
			return err
		}
		if err := a.writePrompt(text); err != nil {
			return err
		}
		t.usePrompt(version, "the prompt was restored")
		return nil
	})
}

func (a *Agent) writePrompt(text string) error {
	path := a.Settings.Prompt
	old, _, err := prompt.Read(path)
	switch {
	case err == nil && old == text:
		return nil
	case path == "":
		return fault.Usage("%s has no prompt file to restore the version into", a.Name).
			Try(`set prompt = "HEARTBEAT.md" in %s`, a.Home.AgentFile(a.Name))
	case err == nil:
		_, err = a.Prompts().Keep(old)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, prompt.ErrEmpty):
		err = nil
	}
	if err != nil {
		return fault.New("the prompt file's text cannot be kept, so it was left as it is: %w", err)
	}
	return home.WriteText(path, text+"\n")
}

// A savedPrompt is a version that has been read. Versions never change.
type savedPrompt struct {
	prompt.Version
	text string
}

// PromptText returns the prompt that a lease names.
func (a *Agent) PromptText(lease tick.Lease) (string, error) {
	saved, err := a.savedPrompt(lease)
	return saved.text, err
}

func (a *Agent) savedPrompt(lease tick.Lease) (p savedPrompt, err error) {
	if a.current.Name == lease.Prompt {
		return a.current, nil
	}
	if p.Version, err = a.Prompts().Find(lease.Prompt); err != nil {
		return p, err
	}
	if p.text, err = p.Text(); err == nil {
		a.current = p
	}
	return p, err
}

func (a *Agent) isCurrent(lease tick.Lease, text string) bool {
	current, err := a.PromptText(lease)
	return err == nil && current == text
}

// TimerText returns the text for the agent's own timer.
func (a *Agent) TimerText(s *tick.State) string {
	text, err := a.PromptText(s.Lease)
	if err != nil {
		text = prompt.Builtin // a timer with the wrong words still beats
	}
	return a.Writer().Timer(s.TimerStamp(), text)
}

// TimerHow says what the agent must do to have exactly one timer. The text for
// it must follow.
func (a *Agent) TimerHow() string {
	if keeper, ok := a.Harness.(harness.TimerHost); ok {
		if line, err := a.Settings.Schedule.CronLine(); err == nil {
			return keeper.TimerSteps(line)
		}
	}
	return message.AnyTimer(a.Settings.Schedule.String())
}

// TimerSteps returns [Agent.TimerHow] together with the text.
func (a *Agent) TimerSteps(s *tick.State) string {
	return message.SetTimer(a.TimerHow(), a.TimerText(s))
}

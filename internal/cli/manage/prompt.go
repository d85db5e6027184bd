package manage

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// UsePrompt goes back to a saved version, under a new generation. Text in the
// prompt file that has no version yet gets one first.
func UsePrompt(ctx context.Context, a *agent.Agent, name string) (tick.State, error) {
	return a.Update(ctx, func(t *agent.Txn) error {
		version, err := a.Prompts().Find(name)
		if err != nil {
			return err
		}
		text, err := version.Text()
		if err != nil {
			return err
		}
		if err := writePrompt(a, text); err != nil {
			return err
		}
		t.UsePrompt(version, "the prompt was restored")
		return nil
	})
}

func writePrompt(a *agent.Agent, text string) error {
	path := a.Settings.Prompt
	old, err := prompt.Source(path)
	switch {
	case err == nil && old == text:
		return nil
	case path == "":
		return fault.Usage("%s has no prompt file to restore the version into", a.Name).
			Try(`set prompt = "HEARTBEAT.md" in %s`, a.Home.AgentFile(a.Name))
	case err == nil:
		err = keepPrompt(a, old)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, prompt.ErrEmpty):
		err = nil
	}
	if err != nil {
		return fault.New("the prompt file's text cannot be kept, so it was left as it is: %w", err)
	}
	return textfile.Replace(path, text+"\n")
}

// keepPrompt saves the prompt file's text as a version. A file that may have been
// misread is also kept as it is, beside that version.
func keepPrompt(a *agent.Agent, text string) error {
	version, err := a.Prompts().Keep(text)
	if _, warning := prompt.Check(a.Settings.Prompt); err != nil || !errors.Is(warning, textfile.ErrLegacy) {
		return err
	}
	original, err := os.ReadFile(a.Settings.Prompt)
	if err != nil {
		return err
	}
	return textfile.Replace(version.Path+".original", string(original))
}

package headless

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/wake"
)

// A Handover is the one thing that a runner says to the sender, on its standard output:
// that the message is in the conversation, or why it is not.
type Handover struct {
	Blocked *wake.BlockedError `json:"blocked,omitempty"`
	Error   string             `json:"error,omitempty"`
}

// route starts a runner, with the message on its standard input. That is JSON, so
// that the runner can tell one which a dying sender has cut short.
type route struct{ site harness.Site }

func (route) Name() string { return "headless" }

// Send waits for a turn that is open, and then for the handover. If the sender is
// stopped meanwhile, the runner goes on, and so the message counts as taken.
func (r route) Send(ctx context.Context, m wake.Message) error {
	var last Record
	if !clock.Poll(ctx, claimPace, func() bool {
		last = ReadRecord(r.site.State)
		return !last.Running() || last.Attached || last.IsCaller()
	}) || last.Running() {
		return last.refusal(r.site.Agent)
	}
	text, _ := json.Marshal(m.Text) // a string cannot fail
	cmd := exec.Command(r.site.Runner[0], r.site.Runner[1:]...)
	cmd.Stdin, cmd.Dir, cmd.Env = bytes.NewReader(text), "/", launch.Env(cmd.Environ()).Without(markVar)
	stdout, err := command.Spawn(cmd)
	if err != nil {
		return err
	}
	defer stdout.Close()
	defer context.AfterFunc(ctx, func() { stdout.Close() })()

	var h Handover
	switch err := json.NewDecoder(stdout).Decode(&h); {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s did not open the conversation in time; check the command, or raise timeout", r.site.Command[0])
	case err != nil && ctx.Err() != nil:
		return nil
	case err != nil:
		return fmt.Errorf("the turn's process ended as it started: %w", err)
	case h.Blocked != nil:
		return h.Blocked
	case h.Error != "":
		return errors.New(h.Error)
	}
	return nil
}

// Package runner is the process that runs one turn of a headless agent. It stands where
// the hook does in any other conversation, and it holds the turn to its limits.
package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/headless"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/envfile"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

const (
	// claimLimit is short, because the sender has seen the conversation free.
	claimLimit = time.Second
	// stopTime is what a program gets to save and end by itself, before it is killed.
	stopTime = 5 * time.Second
)

// ErrInterrupted is the cause of a context that the human has ended.
var ErrInterrupted = errors.New("it was interrupted")

// A turn is one message on its way through an agent program.
type turn struct {
	agent  *agent.Agent
	stamp  tick.Stamp
	text   string
	job    config.Job // the zero value unless the message is a job's run
	vars   envfile.Vars
	record headless.Record

	program      *command.Peer
	conversation harness.Conversation
	owner        tick.Owner
}

// Run runs the turn of the message on input, and writes a [headless.Handover] to output
// once that is known. It changes this process's environment.
func Run(ctx context.Context, a *agent.Agent, input io.Reader, output io.Writer) error {
	t := &turn{agent: a, record: headless.Record{Holder: a.Self(), Turn: rand.Text(), Began: time.Now(), Opening: true}}
	handOver := func(err error) {
		var h headless.Handover
		if h.Blocked, _ = errors.AsType[*wake.BlockedError](err); err != nil {
			h.Error = t.vars.Mask(fault.Sentence(err))
		}
		_ = json.NewEncoder(output).Encode(h) // the sender may have gone
	}
	if err := t.claim(ctx, input); err != nil {
		handOver(err)
		return err
	}

	err := t.open(ctx)
	wanted := false
	if err == nil && !a.Holds() { // loading a conversation takes a while
		err = &wake.BlockedError{Reason: tick.NoLease, Detail: "this machine has just lost the agent"}
	}
	if err == nil {
		t.record.Opening = false
		err = t.record.Save(a.Folder)
	}
	if err == nil {
		wanted, err = t.arrive(ctx)
	}
	if !wanted {
		t.release()
		handOver(err)
		return err
	}
	handOver(nil)
	defer t.release()
	return t.finish(context.WithoutCancel(ctx), t.prompt(ctx))
}

func (t *turn) claim(ctx context.Context, input io.Reader) (err error) {
	a := t.agent
	if err := json.NewDecoder(input).Decode(&t.text); err != nil {
		return fmt.Errorf("the message is incomplete: %w", err)
	}
	if t.stamp, _ = tick.FindStamp(t.text); t.stamp.Agent != a.Name || !a.Headless() {
		return fault.New("the message is not for a headless agent %s", a.Name)
	}
	if t.stamp.Kind == tick.Job && !config.IsMessageID(t.stamp.Prompt) {
		if t.job, err = a.Job(t.stamp.Prompt); cmp.Or(err, t.job.Fault) != nil { // its limits are unknown
			return cmp.Or(err, t.job.Fault)
		}
	}
	if t.vars, err = envfile.Read(a.Settings.EnvFile); err == nil {
		err = t.vars.Export()
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, claimLimit)
	defer cancel()
	return t.record.Claim(ctx, a.Site())
}

// release lets the next turn begin, and has the daemons look.
func (t *turn) release() {
	t.stopProgram()
	t.record.Ended = true
	_ = t.record.Save(t.agent.Folder) // our end says the same
	t.agent.Store.Touch()
}

// open starts the program on the conversation. Only one that is still empty is ever replaced.
func (t *turn) open(ctx context.Context) error {
	lease, err := t.agent.Store.Lease()
	if err != nil {
		return err
	}
	o := harness.Opening{Owner: lease.Owner}
	if t.job.Fresh {
		o = harness.Opening{Aside: true, Model: t.job.Model}
	}
	if err = t.load(ctx, lease, o); errors.Is(err, harness.ErrLost) && headless.IsNew(o.Owner) {
		o.Owner = tick.Owner{}
		err = t.load(ctx, lease, o)
	}
	switch {
	case errors.Is(err, harness.ErrLost):
		t.record.Lost = o.Owner.ID
	case err != nil:
	case o.Aside:
		t.owner = lease.Owner
	default:
		t.owner = headless.MarkNew(t.conversation.Owner(), o.Owner.ID == "" || headless.IsNew(o.Owner))
	}
	return err
}

func (t *turn) load(ctx context.Context, lease tick.Lease, o harness.Opening) (err error) {
	a := t.agent
	ctx, cancel := context.WithTimeoutCause(ctx, a.Settings.Timeout, fmt.Errorf("timeout is %s", tick.Span(a.Settings.Timeout)))
	defer cancel()
	t.conversation, err = a.Harness.(harness.Driver).Open(ctx, a.Site(), o, func(cmd *exec.Cmd) (stdin io.WriteCloser, stdout io.Reader, err error) {
		cmd.Dir = a.Settings.Dir
		cmd.Env = slices.Concat(cmd.Environ(), a.Env(lease, t.stamp.Kind), []string{t.record.Mark()})
		if t.program, err = command.StartPeer(cmd); err != nil {
			return nil, nil, err
		}
		return t.program.Stdin, t.program.Stdout, nil
	})
	if err == nil || t.program == nil {
		return err
	}
	if ctx.Err() != nil {
		err = fault.New("%s was stopped before it had opened the conversation: %w", a.Site().Command[0], context.Cause(ctx))
	}
	if t.stopProgram(); errors.Is(err, io.ErrUnexpectedEOF) {
		return cmp.Or(t.program.Err(), fmt.Errorf("%s ended before it had opened the conversation", a.Site().Command[0]))
	}
	return err
}

func (t *turn) stopProgram() {
	if t.program != nil {
		t.program.Stop(stopTime)
	}
}

package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// queued is the route through the thread's own queue. A message there gets a
// turn to itself once the thread is idle, and touches no draft or dialog.
type queued struct {
	site  harness.Site
	owner tick.Owner
}

// An entry is a message in the queue.
type entry struct {
	ID    string
	Label string `json:"clientUserMessageId"`
}

// labelStart begins the label of every message that we queue, for any agent.
const labelStart = "heartbeat/"

func (e entry) foreign() bool { return !strings.HasPrefix(e.Label, labelStart) }

func (queued) Name() string { return queueRoute }

func (q queued) Send(ctx context.Context, m wake.Message) error {
	s, err := reach(ctx, q.site, q.owner)
	defer s.host.daemon.close()
	if err != nil {
		return err
	}
	t := s.host.thread(q.owner.ID)
	last := lastTurn(t.Log)
	waiting, err := s.backlog()
	if err != nil {
		return err
	}
	if block := s.held(last, waiting); block != nil {
		return block
	}
	d := s.host.daemon
	if d == nil {
		return q.byCommand(ctx, s.host.home, m)
	}

	// A message takes the place of any earlier one of its kind.
	kind := fmt.Sprintf("%s%s/%s/", labelStart, m.Stamp.Agent, m.Stamp.Kind)
	for _, e := range waiting {
		if strings.HasPrefix(e.Label, kind) {
			if err := d.call("thread/queue/delete", object{"threadId": t.ID, "queuedSubmissionId": e.ID}, nil); err != nil {
				return err
			}
		}
	}
	var added struct{ QueuedSubmission entry }
	if err := d.call("thread/queue/add", object{
		"threadId": t.ID, "clientUserMessageId": fmt.Sprint(kind, m.Stamp.N),
		"input": []object{{"type": "text", "text": m.Text}},
	}, &added); err != nil {
		return err
	}
	if t.Status.Type == active || last.Payload.Type == turnComplete || slices.ContainsFunc(waiting, entry.foreign) {
		return nil
	}
	// The queue may be held, and all that would follow this message is ours. It is
	// refused if the message, or the human, has begun a turn already.
	err = d.call("thread/queue/start", object{"threadId": t.ID, "queuedSubmissionId": added.QueuedSubmission.ID}, nil)
	if errors.As(err, new(*refusal)) {
		return nil
	}
	return err
}

// byCommand leaves the message in Codex's database, where a host other than the
// daemon finds it within 10 s.
func (q queued) byCommand(ctx context.Context, h home, m wake.Message) error {
	codex, err := program(q.owner.Address)
	if err != nil {
		return err
	}
	_, err = command.Command{
		Argv: []string{codex, "queue", "--thread=" + q.owner.ID, "--message=" + m.Text},
		Dir:  q.site.Dir, Env: environment(h, codex),
	}.Run(ctx)
	return err
}

// backlog lists the owner's queue. Only the daemon can.
func (s scene) backlog() (waiting []entry, err error) {
	if s.host.daemon == nil {
		return nil, nil
	}
	for params := (object{"threadId": s.owner.ID}); ; {
		var page struct {
			Data       []entry
			NextCursor string
		}
		if err := s.host.daemon.call("thread/queue/list", params, &page); err != nil {
			return nil, err
		}
		if waiting = append(waiting, page.Data...); page.NextCursor == "" {
			return waiting, nil
		}
		params["cursor"] = page.NextCursor
	}
}

// held reports whether a message would be kept waiting until a human acts.
// Codex holds the queue after an interrupted turn, and any new turn releases all
// of it, so we start one only if we can see that nobody else's message waits.
func (s scene) held(last row, waiting []entry) *wake.BlockedError {
	const cause = "Codex holds its queue since the last turn was interrupted"
	t := s.host.thread(s.owner.ID)
	switch {
	case s.host.daemon == nil && last.Payload.Type == turnAborted:
		return harness.Blocked(tick.InboundHeld, cause+"; send any prompt in the conversation")
	case last.Payload.Type == "", last.Payload.Type == turnComplete, t.Status.Type == active:
	case slices.ContainsFunc(waiting, entry.foreign):
		return harness.Blocked(tick.InboundHeld, cause+", and a message in it is not ours; any prompt in the conversation lets them all run")
	}
	return nil
}

package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A queue is the route through the thread's own queue. A message there gets a turn
// to itself once the thread is idle, and touches no draft or dialog.
type queue struct {
	site  harness.Site
	owner tick.Owner
}

// A queueEntry is a message in the queue.
type queueEntry struct {
	ID    string
	Label string `json:"clientUserMessageId"`
}

// labelPrefix begins the label of every message that we queue, for any agent.
const labelPrefix = "heartbeat/"

func (e queueEntry) foreign() bool { return !strings.HasPrefix(e.Label, labelPrefix) }

func (queue) Name() string { return queueRoute }

func (q queue) Send(ctx context.Context, m wake.Message) error {
	s, err := reachable(ctx, q.site, q.owner)
	defer s.host.daemon.close()
	if err != nil {
		return err
	}
	t := s.host.thread(q.owner.ID)
	last := lastTurn(t.Log)
	waiting, err := s.checkQueue(last)
	if err != nil {
		return err
	}
	d := s.host.daemon
	if d == nil {
		return q.sendByCommand(ctx, s.host.home, m)
	}

	// A message takes the place of any earlier one of its kind.
	kind := fmt.Sprintf("%s%s/%s/", labelPrefix, m.Stamp.Agent, m.Stamp.Kind)
	for _, e := range waiting {
		if strings.HasPrefix(e.Label, kind) {
			if err := d.call("thread/queue/delete", object{"threadId": t.ID, "queuedSubmissionId": e.ID}, nil); err != nil {
				return err
			}
		}
	}
	var added struct{ QueuedSubmission queueEntry }
	if err := d.call("thread/queue/add", object{
		"threadId": t.ID, "clientUserMessageId": fmt.Sprint(kind, m.Stamp.N),
		"input": []object{{"type": "text", "text": m.Text}},
	}, &added); err != nil {
		return err
	}
	if t.Status.Type == active || last.Payload.Type == turnComplete || slices.ContainsFunc(waiting, queueEntry.foreign) {
		return nil
	}
	// Codex may be holding the queue after an interrupted turn. Only our messages wait
	// in it, so it is safe to start it. The daemon refuses if a turn has already
	// begun.
	err = d.call("thread/queue/start", object{"threadId": t.ID, "queuedSubmissionId": added.QueuedSubmission.ID}, nil)
	if errors.As(err, new(*rpcError)) {
		return nil
	}
	return err
}

// sendByCommand runs `codex queue`. That leaves the message in Codex's database,
// where a host other than the daemon finds it within 10 s.
func (q queue) sendByCommand(ctx context.Context, h home, m wake.Message) error {
	codex, err := launch.Program(q.owner.Address[keyProgram], name)
	if err != nil {
		return err
	}
	return command.Command{
		Argv: []string{codex, "queue", "--thread=" + q.owner.ID, "--message=" + m.Text},
		Dir:  q.site.Dir, Env: environment(h, codex),
	}.Run(ctx)
}

// checkQueue returns the messages that are known to wait in the owner's queue, or a
// [wake.BlockedError] if one more would wait until the user acts. Codex holds the
// queue after an interrupted turn, and any new turn releases all of it. So we start
// a turn only if we can see that no one else's message is waiting.
func (s snapshot) checkQueue(last record) ([]queueEntry, error) {
	const cause = "Codex holds its queue since the last turn was interrupted"
	if s.host.daemon == nil { // only the daemon can list a queue
		if last.Payload.Type == turnAborted {
			return nil, harness.Blocked(tick.InboundHeld, cause+"; send any prompt in the conversation")
		}
		return nil, nil
	}
	waiting, err := s.host.daemon.queued(s.owner.ID)
	mayBeHeld := last.Payload.Type != "" && last.Payload.Type != turnComplete && s.host.thread(s.owner.ID).Status.Type != active
	if mayBeHeld && slices.ContainsFunc(waiting, queueEntry.foreign) {
		return nil, harness.Blocked(tick.InboundHeld, cause+", and a message in it is not ours; any prompt in the conversation lets them all run")
	}
	return waiting, err
}

// queued lists a thread's queue.
func (d *daemon) queued(id string) (waiting []queueEntry, err error) {
	for params := (object{"threadId": id}); ; {
		var page struct {
			Data       []queueEntry
			NextCursor string
		}
		if err := d.call("thread/queue/list", params, &page); err != nil {
			return nil, err
		}
		if waiting = append(waiting, page.Data...); page.NextCursor == "" {
			return waiting, nil
		}
		params["cursor"] = page.NextCursor
	}
}

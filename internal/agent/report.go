package agent

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// A Report is what a program with no hooks says of one message, once its model
// has answered or failed.
type Report struct {
	Message string
	From    tick.Session
	Failed  string    // why the turn failed; "" if the model answered
	Reply   string    // what the model said, if the program passes it on
	RetryAt time.Time // when the limit behind that failure lifts, if known
}

// failure takes a word as the reason's code. A sentence becomes the detail.
func (r Report) failure() *tick.TurnError {
	const longestCode = 40
	if r.Failed == "" {
		return nil
	}
	p := tick.Problem{Reason: tick.Reason(r.Failed), Detail: fmt.Sprintf("%.300s", r.Failed)}
	if len(r.Failed) > longestCode || strings.ContainsFunc(r.Failed, unicode.IsSpace) {
		p.Reason = tick.APIError
	}
	return &tick.TurnError{Problem: p, RetryAt: r.RetryAt}
}

// Report records a report, and returns text for the agent. The error says why
// the message earned neither a tick nor a receipt.
func (a *Agent) Report(ctx context.Context, r Report) (say string, err error) {
	stamp, ok := tick.FindStamp(r.Message)
	if !ok {
		return "", fault.New("not counted: the message's first line does not end in a stamp").
			Try("pass the message on standard input, exactly as it was delivered")
	}
	if stamp.Agent != a.Name {
		return "", fault.New("not counted: the message is for %q, not %q", stamp.Agent, a.Name)
	}

	var ruling tick.Ruling
	from := tick.Owner{Session: r.From}
	_, err = a.Update(ctx, func(t *Txn) error {
		owner := t.Lease.Owner.Session
		if from.ID == "" && owner.SharesProcess(from.Session) {
			from.ID = owner.ID
		}
		// Only a message that would count in the owner shows where it has gone.
		if a.Ended(owner) && t.Rule(stamp, owner).Reason == "" {
			t.Meet(tick.Meeting{From: from, OwnerEnded: true})
		}
		if ruling, say = t.Receive(stamp, from, t.Now); ruling.Outcome == tick.Ticked || ruling.Outcome == tick.Received {
			if stamp.Kind != tick.Test && stamp.N != 0 {
				t.TakeUnfinished() // the message has named them
			}
			t.EndReported(stamp, tick.Ending{Error: r.failure(), Reply: strings.TrimSpace(r.Reply)})
		}
		return nil
	})
	switch {
	case err != nil:
		return "", err
	case ruling.Outcome == tick.Ticked, ruling.Outcome == tick.Received:
		return say, nil
	case ruling.Outcome == tick.StaleBranch && ruling.Reason != tick.NoLease && from.Session == tick.Session{}:
		// It may be the owner, so it is not told to stop.
		return "", fault.New("not counted (%s): a named session owns the heartbeat, and this call names none", ruling.Reason).
			Try("pass your own session's id with --session")
	}
	return say, fault.New("not counted (%s): %s", ruling.Reason, meaning(ruling.Reason))
}

func meaning(r tick.Reason) string {
	switch r {
	case tick.OldGeneration:
		return "a newer generation has begun"
	case tick.WrongOwner:
		return "another session owns the heartbeat"
	case tick.NoLease:
		return "the agent is shared, and this machine does not hold it"
	case tick.Replay:
		return "this message, or a later one, has already counted"
	default:
		return "the stamp was changed, or was not made for this state folder"
	}
}

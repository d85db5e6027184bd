package opencode

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Route implements [harness.Harness]. It refuses an open turn: a message would
// become part of that work, and stay unanswered if the work is cut short.
func (h Harness) Route(ctx context.Context, site harness.Site, owner tick.Owner) (wake.Route, error) {
	switch observed := h.Look(ctx, site, owner); {
	case observed.Activity == tick.Working:
		return nil, harness.Blocked(tick.OpenTurn, "OpenCode is in the middle of a turn; try again when it has ended")
	case observed.Activity != tick.Idle:
		return nil, &wake.BlockedError{Reason: observed.Reason, Detail: observed.Detail}
	case site.Route == pane.RouteName:
		owner.Address = pane.Of(owner.PID)
		return pane.Route(owner, readScreen), nil
	}
	return mailbox{spool(site), owner.Session}, nil
}

// A mailbox is the route through the plugin. Each message is a file, which belongs
// to whoever deletes it first: the plugin to submit it, or the sender to withdraw
// it.
type mailbox struct {
	spool string
	to    tick.Session
}

type mail struct {
	Session string `json:"session"`
	Started string `json:"started"`
	Text    string `json:"text"`
	// Expires keeps the mail of a sender that was killed from arriving late.
	Expires clock.Millis `json:"expires,omitempty"`
}

type receipt struct {
	Held  bool   `json:"held"` // the session stopped being idle and on screen
	Error string `json:"error"`
}

const (
	receiptInterval = 20 * time.Millisecond
	maxReceipt      = 1 << 20
)

func (mailbox) Name() string { return pluginRoute }

func (b mailbox) Send(ctx context.Context, m wake.Message) error {
	message := mail{Session: b.to.ID, Started: b.to.Started, Text: m.Text}
	if deadline, ok := ctx.Deadline(); ok {
		message.Expires = clock.Millis(deadline.UnixMilli())
	}
	text, err := json.Marshal(message)
	if err != nil {
		return err
	}
	path := filepath.Join(b.spool, fmt.Sprintf("%d.%s.mail", b.to.PID, rand.Text()))
	if err := textfile.Replace(path, string(text)); err != nil {
		return err
	}
	defer os.Remove(path)

	var data []byte
	if !clock.Poll(ctx, receiptInterval, func() bool {
		data, err = textfile.Bytes(path+".receipt", maxReceipt)
		return err == nil
	}) {
		return fault.New("the plugin in process %d did not answer: %w", b.to.PID, ctx.Err()).Try("check that OpenCode is not stopped or frozen")
	}
	return cmp.Or(parseReceipt(data), os.Remove(path+".receipt"))
}

func parseReceipt(data []byte) error {
	var r receipt
	switch err := json.Unmarshal(data, &r); {
	case err != nil:
		return fmt.Errorf("read the plugin's receipt: %w", err)
	case r.Held:
		return harness.Blocked(tick.OpenTurn, "the conversation has just become busy, or left the screen; try again")
	case r.Error != "":
		return fmt.Errorf("OpenCode refused the message: %.200q", r.Error)
	}
	return nil
}

package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// keyLife is how long a key stands for the message that first had it.
const keyLife = 24 * time.Hour

// ErrTooLong is wrapped in the error for a text past [inbox.MaxText].
var ErrTooLong = errors.New("is longer than 64 KiB")

// CheckText returns a message or a reply as it is to be kept, or why it cannot be.
func CheckText(text string) (string, error) {
	switch text = strings.Trim(text, "\n"); {
	case len(text) > inbox.MaxText:
		return "", fault.Usage("the text %w", ErrTooLong).Try("put it in a file, and send that file's path")
	case strings.TrimSpace(text) == "":
		return "", fault.Usage("the text is empty").Try("say what there is to say")
	case strings.Contains(text, "\x00"):
		return "", fault.Usage("the text holds a NUL byte, so it is not text").Try("send the path of the file instead")
	}
	return text, nil
}

// Texts returns the texts of the messages that wait for the agent.
func (a *Agent) Texts() inbox.Texts { return inbox.Texts{Dir: a.File("inbox")} }

// Accept saves a message, which gets an ID unless it has one. For a key that was seen in the last
// day, it returns the ID of that message instead.
func (a *Agent) Accept(ctx context.Context, m inbox.Message) (id string, err error) {
	if m.Text, err = CheckText(m.Text); err != nil {
		return "", err
	}
	if _, err := a.Load(ctx); err != nil {
		return "", err
	}
	m.ID, m.Key = cmp.Or(m.ID, inbox.NewID()), inbox.KeyDigest(m.Key)
	_, err = a.Update(ctx, func(t *Txn) error {
		if id = t.keyed(m.Key); id != "" {
			return nil
		}
		if err := t.elsewhere(); err != nil {
			return err
		}
		if _, err := t.Accept(m.Message, t.Now); err != nil {
			return fault.New("%w, with %d messages", err, tick.MaxRuns).Try("`heartbeat inbox %s` says why they wait", a.Name)
		}
		id = m.ID
		return a.Texts().Save(m)
	})
	return id, err
}

func (t *Txn) keyed(key string) (id string) {
	if key == "" {
		return ""
	}
	if r, open := t.Inbox.Find(func(r tick.Run) bool { return r.Key == key }); open {
		return r.Job
	}
	since := t.Now.Wall.Add(-keyLife)
	ended, _ := t.Agent.Results().Find(since, func(r inbox.Record) bool { return r.Key == key && r.Due.After(since) })
	return ended.Job
}

// Cancel takes back a message, or the run of a job, that has not arrived. It returns
// the run, which is the zero value for a lost message that was only dismissed.
func (a *Agent) Cancel(ctx context.Context, id string) (r tick.Run, err error) {
	_, err = a.Update(ctx, func(t *Txn) error {
		for _, each := range t.Inbox.Runs {
			if each.Job == id {
				r = each // the newest, since a job may have one under way and one waiting
			}
		}
		switch {
		case r.N == 0 && t.Dismiss(id):
		case r.N == 0:
			return t.notWaiting(id)
		case r.Phase == tick.RunArrived, r.Phase == tick.RunSending, r.Phase == tick.RunSent && a.Settings.Deliver != nil:
			return fault.New("%s has been handed over, so it is too late", r.Name()).Try("%s", a.HowToStop())
		default:
			t.Cancel(r, tick.Problem{Reason: tick.ByUser, Detail: "it was taken back"}, a.Policy(), t.Now)
		}
		return nil
	})
	return r, err
}

func (t *Txn) notWaiting(id string) error {
	if ended, found := t.Agent.Results().Find(time.Time{}, func(r inbox.Record) bool { return r.Kind == tick.Job && r.Job == id }); found {
		return fault.New("%s has ended already, as %s", ended.Name(), ended.Outcome)
	}
	return fault.New("nothing with the ID %q waits for %s", id, t.Agent.Name).Try("`heartbeat inbox %s` lists what does", t.Agent.Name)
}

// recoverMessages queues the messages that a damaged inbox no longer lists.
func (t *Txn) recoverMessages() {
	for _, m := range t.Agent.Texts().All() {
		if _, listed := t.Inbox.Find(func(r tick.Run) bool { return r.Job == m.ID }); !listed {
			_, _ = t.Accept(m.Message, t.Now) // they were within the limit before
			t.DoubtRuns()
		}
	}
}

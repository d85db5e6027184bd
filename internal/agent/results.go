package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// A result is written to its log before the state that it changes is saved, and
// each change of the state begins by replaying the results that it lacks. So a
// crash between the two neither loses a result nor repeats its run.

// Results returns the log of how the agent's runs ended, and of its replies.
func (a *Agent) Results() inbox.Results { return inbox.Results{Dir: a.File("results")} }

func (t *Txn) replayResults() {
	if len(t.Inbox.Runs) == 0 {
		return
	}
	for _, r := range t.Agent.Results().After(t.Inbox.Filed.Last) {
		t.Replay(r.Result, t.Agent.Policy())
		t.file(r)
	}
}

// fileResults writes what the change has come to. Before is the inbox as it found it.
func (t *Txn) fileResults(before tick.Inbox) error {
	a, records := t.Agent, t.told
	for _, r := range t.Inbox.Runs {
		if r.N > before.Numbered {
			t.Note(journal.Entry{Event: journal.Queued, N: r.N, Job: r.Job, Reason: tick.Reason(r.Trigger), Detail: describeRun(a, r)})
		}
	}
	if limit := t.Inbox.Limit; limit.Count > before.Limit.Count {
		t.Note(journal.Entry{Event: journal.Retry, Reason: limit.Reason, Detail: "a run was refused, and all wait: " + limit.Detail})
	}
	for _, result := range t.TakeResults() {
		records = append(records, a.record(result))
	}
	if len(before.Runs) == 0 && len(t.Inbox.Runs) > 0 {
		t.File(tick.Filed{Last: a.Results().Last()}) // so that no replay reads further back
	}
	if records == nil {
		return nil
	}
	// The reply to a beat is not worth a wait for the disk, nor the loss of its answer.
	matters := slices.ContainsFunc(records, func(r inbox.Record) bool { return r.Kind == tick.Job || r.ForHuman })
	if err := a.Results().Append(records, max(a.Results().Last(), t.Inbox.Filed.Last), matters); err != nil && matters {
		return fmt.Errorf("the result cannot be recorded: %w", err)
	}
	for _, r := range records {
		if t.file(r); r.Kind == tick.Job {
			t.Note(journal.Entry{Event: journal.Ended, N: r.N, Job: r.Job, Outcome: r.Outcome, Reason: r.Reason, Detail: r.Detail, Tokens: r.Tokens})
		}
	}
	return nil
}

func (t *Txn) file(r inbox.Record) {
	var filed tick.Filed
	if r.ForHuman {
		filed.Reply = r.Seq
	}
	if r.IsSetback() {
		filed.Setback = r.Seq
	}
	if r.Kind == tick.Job || r.ForHuman || len(t.Inbox.Runs) > 0 {
		filed.Last = r.Seq
	}
	if t.File(filed); !r.Trigger.IsMessage() {
		return
	}
	if len(t.Inbox.Runs) == 0 {
		t.Agent.Texts().Clear()
	} else {
		t.Agent.Texts().Remove(r.Job)
	}
}

func describeRun(a *Agent, r tick.Run) string {
	switch {
	case r.Reminder:
		return "for " + r.Due.In(a.Settings.Schedule.Location()).Format(time.DateTime)
	case r.Merged > 0:
		return fmt.Sprintf("it stands for %d runs", r.Merged+1)
	}
	return strings.Join(r.Files, ", ")
}

// repeatTime is how long news stays old. A daily job's is new each day.
const repeatTime = 20 * time.Hour

// record decides what becomes of a result's reply.
func (a *Agent) record(result tick.Result) inbox.Record {
	result.Reply = inbox.Cut(result.Reply)
	r := inbox.Record{Result: result}
	if r.Outcome != tick.RunAnswered {
		return r
	}
	var news string
	news, r.Quiet = inbox.News(r.Reply, a.Settings.Quiet)
	switch forward := cmp.Or(config.Forward(result.Forward), a.Settings.Forward); {
	case r.Kind == tick.Test, r.Reply == "":
	case forward == config.ForwardAlways:
		r.ForHuman = true
	case forward == config.ForwardUnlessQuiet && !r.Quiet:
		r.Repeat = !r.Reminder && a.repeats(r, news) // the human asked to hear a reminder
		r.ForHuman = !r.Repeat
	}
	return r
}

// repeats reports whether news has gone to the human already, and its job, the
// messages or the beats have said nothing else since.
func (a *Agent) repeats(r inbox.Record, news string) (repeats bool) {
	a.Results().Find(r.Time.Add(-repeatTime), func(old inbox.Record) (stop bool) {
		sameSource := old.Source() == r.Source() || old.Trigger.IsMessage() && r.Trigger.IsMessage()
		if old.Outcome != tick.RunAnswered || !sameSource {
			return false
		}
		oldNews, _ := inbox.News(old.Reply, a.Settings.Quiet)
		same := slices.Equal(strings.Fields(oldNews), strings.Fields(news))
		repeats = same && old.ForHuman
		return !same || !old.Repeat
	})
	return repeats
}

// An agent that is stuck in a loop must not fill its human's phone.
const maxTells, tellWindow = 20, time.Hour

// Tell saves words of the agent's for its human.
func (a *Agent) Tell(ctx context.Context, text string) error {
	text, err := CheckText(text)
	if err == nil {
		_, err = a.Load(ctx)
	}
	if err != nil {
		return err
	}
	_, err = a.Update(ctx, func(t *Txn) error {
		recent := slices.DeleteFunc(a.Results().Since(t.Now.Wall.Add(-tellWindow)), func(r inbox.Record) bool { return r.Kind != inbox.Told })
		if len(recent) >= maxTells {
			return fault.New("not sent: the limit is %d messages an hour", maxTells).
				Try("gather what you have to say, and try again in %s", tick.Span(recent[len(recent)-maxTells].Time.Add(tellWindow).Sub(t.Now.Wall)))
		}
		t.told = []inbox.Record{{Result: tick.Result{Time: t.Now.Wall, Kind: inbox.Told, Outcome: tick.RunAnswered, Reply: text}, ForHuman: true}}
		t.Note(journal.Entry{Event: journal.Tell})
		return nil
	})
	return err
}

// FileReport saves the report that was due at a time for the human, unless that has been done.
func (a *Agent) FileReport(ctx context.Context, due time.Time, text string) error {
	_, err := a.Update(ctx, func(t *Txn) error {
		if _, filed := a.Results().Find(due, func(r inbox.Record) bool { return r.Kind == inbox.Report && r.Due.Equal(due) }); !filed {
			t.told = []inbox.Record{{Result: tick.Result{Time: t.Now.Wall, Kind: inbox.Report, Due: due, Outcome: tick.RunAnswered, Reply: text}, ForHuman: true}}
		}
		return nil
	})
	return err
}

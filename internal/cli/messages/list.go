package messages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// A List is what has not ended, in the inboxes of some agents.
type List struct {
	Format int    `json:"format"`
	Items  []Item `json:"inbox"`
}

// An Item is a message, or a run of a job.
type Item struct {
	Agent   string       `json:"agent"`
	ID      string       `json:"id"` // or the job's name
	N       uint64       `json:"n"`
	Trigger tick.Trigger `json:"trigger"`
	State   tick.Phase   `json:"state"`
	// Problem says why it waits.
	tick.Problem
	Due     status.Time `json:"due"`
	Expires status.Time `json:"expires"`
	Text    string      `json:"text"` // of a message
}

// Collect lists the inboxes, each in the order in which it falls due.
func Collect(ctx context.Context, agents []*agent.Agent) (List, error) {
	list := List{Format: status.Format, Items: []Item{}}
	for _, a := range agents {
		v := a.Observe(ctx)
		if v.Err != nil && !errors.Is(v.Err, tick.ErrNotArmed) {
			return list, v.Err
		}
		runs := slices.SortedStableFunc(slices.Values(v.State.Inbox.Runs), func(a, b tick.Run) int { return a.Due.Compare(b.Due) })
		unserved := len(runs) > 0 && daemon.AskInbox(ctx, a.Home, unit.Heartbeat) != daemon.Running
		for _, r := range runs {
			item := Item{
				Agent: a.Name, ID: r.Job, N: r.N, Trigger: r.Trigger, State: cmp.Or(r.Phase, "waiting"),
				Due: status.Time{Time: r.Due}, Expires: status.Time{Time: r.Expires},
			}
			if r.Phase == tick.RunWaiting {
				item.Problem = whyWaits(a, v, r)
			}
			if item.Reason == queued && unserved {
				item.Problem = tick.Problem{Reason: tick.NotSent, Detail: "no scheduler is at work; run `watchdog install`, or `heartbeat run`"}
			}
			m, _ := a.Texts().Load(r.Job) // a job has none
			item.Text, item.Detail = m.Text, installed.Spell(item.Detail)
			list.Items = append(list.Items, item)
		}
	}
	return list, nil
}

// queued is the reason of a run that nothing holds back.
const queued tick.Reason = "queued"

func whyWaits(a *agent.Agent, v agent.View, r tick.Run) tick.Problem {
	why, _ := tick.WhyWaits(v.State, a.Policy(), a.Facts(v), r)
	return cmp.Or(why, tick.Problem{Reason: queued, Detail: "it leaves in its turn"})
}

// Write writes the list as a table, and each cause of a wait once.
func (l List) Write(out io.Writer, now time.Time) error {
	const shownText = 40
	if len(l.Items) == 0 {
		_, err := fmt.Fprintln(out, "Nothing waits.")
		return err
	}
	var causes []string
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "AGENT\tID\tDUE\tSTATE\tTEXT")
	for _, it := range l.Items {
		state, text := string(it.State), ansi.Truncate(plain.Line(it.Text), shownText, "…")
		if it.Reason == tick.ByUser {
			it.Reason = "paused"
		}
		if it.Reason != "" {
			state += " (" + plain.Line(string(it.Reason)) + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", it.Agent, it.ID, status.Relative(it.Due, now), state, cmp.Or(text, "-"))
		isPlain := it.Reason == "" || it.Reason == queued || it.Reason == tick.NotDue && it.Due.After(now)
		if cause := plain.Line(string(it.Reason) + ": " + it.Detail); !isPlain && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	if causes != nil {
		fmt.Fprintf(table, "\n%s\n", strings.Join(causes, "\n"))
	}
	return table.Flush()
}

// Package history shows the journals of a home folder as one log.
package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/schedule"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/tick"
)

// A Query selects entries, and says how to write them.
type Query struct {
	Agent  string // "" for all
	Since  time.Time
	JSON   bool
	Follow bool
	// Replies adds what the agent said.
	Replies bool
}

// ParseSince reads the value of --since. Without one, it returns the zero time.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	since, err := schedule.ParseWhen(text, now, schedule.Ago)
	if err != nil {
		return since, fault.Usage("--since %q: %w", text, err)
	}
	return since, nil
}

// followInterval is how often --follow checks for new entries.
const followInterval = 200 * time.Millisecond

// Write writes the entries, oldest first. If it follows, it returns when ctx ends.
func (q Query) Write(ctx context.Context, registry *agent.Registry, out io.Writer) error {
	if err := q.check(registry); err != nil {
		return err
	}
	cursors := map[string]*cursor{}
	var sessions status.Sessions
	for {
		entries, err := q.collect(registry, cursors)
		slices.SortStableFunc(entries, func(a, b journal.Entry) int { return a.Time.Compare(b.Time) })
		for _, e := range entries {
			sessions.Add(e.Session)
		}
		for _, e := range entries {
			if err := q.write(out, e, &sessions); err != nil {
				return err
			}
		}
		if err != nil || !q.Follow {
			return err
		}
		if !clock.Sleep(ctx, followInterval) {
			return nil
		}
	}
}

// check accepts an agent, or the history that a removed one left.
func (q Query) check(registry *agent.Registry) error {
	if q.Agent == "" {
		return nil
	}
	if err := config.CheckName(q.Agent); err != nil {
		return fault.Usage("%w", err)
	}
	if _, err := registry.Open(q.Agent); errors.Is(err, agent.ErrNoAgent) {
		if _, missing := os.Stat(registry.Home.State(q.Agent)); missing != nil {
			return err
		}
	}
	return nil
}

// A cursor is how far one agent's history has been read.
type cursor struct {
	journal *journal.Cursor
	result  int64
}

// collect returns the entries that no earlier call with these cursors returned.
func (q Query) collect(registry *agent.Registry, cursors map[string]*cursor) (entries []journal.Entry, err error) {
	names := []string{q.Agent}
	if q.Agent == "" {
		names, err = registry.Home.Names() // those that it could find still have a history
	}
	for _, name := range names {
		a, nameErr := registry.Bare(name)
		if nameErr != nil {
			continue // status names the file
		}
		if cursors[name] == nil {
			cursors[name] = &cursor{journal: a.Journal.Head(), result: q.Since.UnixMicro() - 1}
		}
		added, readErr := q.read(a, cursors[name])
		added = slices.DeleteFunc(added, func(e journal.Entry) bool { return e.Time.Before(q.Since) })
		entries, err = append(entries, added...), errors.Join(err, readErr)
	}
	return entries, err
}

func (q Query) read(a *agent.Agent, c *cursor) (entries []journal.Entry, err error) {
	if q.Follow { // one cursor reads the past too, so that no entry falls between two readers
		entries, err = c.journal.Next()
	} else {
		entries, err = a.Journal.Since(q.Since)
	}
	if !q.Replies {
		return entries, err
	}
	for _, r := range a.Results().After(c.result) {
		if c.result = r.Seq; r.Reply != "" {
			entries = append(entries, journal.Entry{
				Time: r.Time, Agent: a.Name, Event: journal.Reply, N: r.N, Job: r.Job, Reason: tick.Reason(r.Kind), Reply: r.Reply,
			})
		}
	}
	return entries, err
}

func (q Query) write(out io.Writer, e journal.Entry, sessions *status.Sessions) error {
	if q.JSON {
		return json.NewEncoder(out).Encode(e)
	}
	var line strings.Builder
	fmt.Fprintf(&line, "%s  %s  %-9s", e.Time.Local().Format(time.DateTime), e.Agent, e.Event)
	if e.Generation != 0 {
		fmt.Fprintf(&line, " gen=%d", e.Generation)
	}
	if e.N != 0 {
		fmt.Fprintf(&line, " n=%d", e.N)
	}
	if e.Job != "" {
		fmt.Fprintf(&line, " job=%s", e.Job)
	}
	if e.Outcome != "" {
		fmt.Fprintf(&line, " outcome=%s", e.Outcome)
	}
	if e.Session != "" {
		fmt.Fprintf(&line, " session=%s", sessions.Label(e.Session))
	}
	if t := e.Tokens; t != nil {
		fmt.Fprintf(&line, " input=%d cached=%d output=%d", t.Input, t.Cached, t.Output)
	}
	if e.Reason != "" {
		fmt.Fprintf(&line, " (%s)", e.Reason)
	}
	lines := []string{strings.TrimSpace(plain.Line(line.String() + " " + e.Detail))}
	for said := range strings.Lines(e.Reply) { // indented, so that no reply passes for an entry
		lines = append(lines, strings.TrimRight("    "+plain.Line(said), " "))
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

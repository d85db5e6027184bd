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
)

// A Query selects entries, and says how to write them.
type Query struct {
	Agent  string // "" for all
	Since  time.Time
	JSON   bool
	Follow bool
}

// ParseSince reads a length of time back from now, a date, or a date and time.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	ago, err := schedule.ParseDuration(text)
	if err != nil {
		return time.Time{}, fault.Usage("--since %q: %w", text, err).Try(`write a length of time such as "2h", or a time such as "2026-12-25 09:30"`)
	}
	return now.Add(-ago), nil
}

// followInterval is how often --follow checks for new entries.
const followInterval = 200 * time.Millisecond

// Write writes the entries, oldest first. If it follows, it returns when ctx ends.
func (q Query) Write(ctx context.Context, registry *agent.Registry, out io.Writer) error {
	if err := q.check(registry); err != nil {
		return err
	}
	cursors := map[string]*journal.Cursor{}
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

// collect returns the entries that no earlier call with these cursors returned.
func (q Query) collect(registry *agent.Registry, cursors map[string]*journal.Cursor) (entries []journal.Entry, err error) {
	names := []string{q.Agent}
	if q.Agent == "" {
		names, err = registry.Home.Names() // those that it could find still have a history
	}
	for _, name := range names {
		log := journal.Log{Dir: registry.Home.State(name)}
		if !q.Follow {
			past, readErr := log.Since(q.Since)
			entries, err = append(entries, past...), errors.Join(err, readErr)
			continue
		}
		// One cursor reads the past too, so that no entry falls between two readers.
		if cursors[name] == nil {
			cursors[name] = log.Head()
		}
		added, readErr := cursors[name].Next()
		added = slices.DeleteFunc(added, func(e journal.Entry) bool { return e.Time.Before(q.Since) })
		entries, err = append(entries, added...), errors.Join(err, readErr)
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
	if e.Session != "" {
		fmt.Fprintf(&line, " session=%s", sessions.Label(e.Session))
	}
	if t := e.Tokens; t != nil {
		fmt.Fprintf(&line, " input=%d cached=%d output=%d", t.Input, t.Cached, t.Output)
	}
	if e.Reason != "" {
		fmt.Fprintf(&line, " (%s)", e.Reason)
	}
	_, err := fmt.Fprintln(out, strings.TrimSpace(plain.Line(line.String()+" "+e.Detail)))
	return err
}

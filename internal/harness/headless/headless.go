// Package headless is the harness for a conversation with no terminal. Each turn is a
// detached process, the runner, which starts the agent program and keeps a [Record].
// So a turn outlives both daemons, and nothing runs between two.
package headless

import (
	"cmp"
	"context"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/envfile"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Why a headless agent gets no turn.
const (
	Attached tick.Reason = "attached"
	Lost     tick.Reason = "conversation-lost"
	BadEnv   tick.Reason = "bad-env-file"
)

// Harness is a [harness.Driver] as a harness.
type Harness struct {
	harness.Driver
	Facts harness.Traits
	// Inspect, if set, reports from the program's own files whether a conversation is
	// missing, or open in the process with some pid.
	Inspect func(harness.Site, tick.Owner) (missing bool, openIn int)
	// Memory is set if the program keeps notes of its own.
	Memory harness.MemoryLocator
}

var (
	_ harness.TurnReader = Harness{}
	_ harness.Sweeper    = Harness{}
)

// Traits implements [harness.Harness].
func (h Harness) Traits() harness.Traits {
	h.Facts.Headless = true
	return h.Facts
}

// Look implements [harness.Harness].
func (h Harness) Look(_ context.Context, site harness.Site, owner tick.Owner) harness.Observation {
	return harness.Observation{Presence: h.presence(site, owner)}
}

func (h Harness) presence(site harness.Site, owner tick.Owner) tick.Presence {
	record := ReadRecord(site.State)
	if seen, held := record.presence(site.Agent); held {
		return seen
	}
	vars, err := envfile.Read(site.EnvFile)
	if err != nil {
		return harness.Presence(tick.Unseen, BadEnv, "%s", fault.Sentence(err))
	}
	program := command.Command{Argv: site.Command, Dir: site.Dir}
	if path := vars["PATH"]; path != "" && !strings.Contains(site.Command[0], "/") {
		program.Argv = []string{cmp.Or(launch.Env{"PATH=" + path}.Which(site.Command[0]), site.Command[0])}
	}
	if err := program.Find(); err != nil {
		return harness.Presence(tick.Unseen, tick.NoProgram, "%s", fault.Sentence(err))
	}

	missing, openIn := false, 0
	if h.Inspect != nil && owner.ID != "" {
		missing, openIn = h.Inspect(site, owner)
	}
	switch {
	case openIn != 0:
		return harness.Presence(tick.Obstructed, Attached, "the conversation is open in process %d; turns wait until that ends", openIn)
	case missing && !IsNew(owner), owner.ID != "" && record.Lost == owner.ID:
		return harness.Presence(tick.Absent, Lost, "%s no longer has the conversation %s; put its files back and run `heartbeat arm %s`, "+
			"or start another with `heartbeat arm %[3]s --new`", site.Command[0], owner.ID, site.Agent)
	}
	return tick.Presence{}
}

// keyNew marks the address of a conversation in which the model has yet to say
// anything. A program need not have saved it, and nothing is lost with it.
const keyNew = "new"

// IsNew reports whether a conversation that we started is still empty.
func IsNew(o tick.Owner) bool { return o.Address[keyNew] != "" }

// MarkNew returns o, marked as empty or not.
func MarkNew(o tick.Owner, isNew bool) tick.Owner {
	if isNew {
		o.Address = o.Address.With(tick.Address{keyNew: "yes"})
	} else if IsNew(o) {
		o.Address = o.Address.With(tick.Address{keyNew: ""})
	}
	return o
}

// Route implements [harness.Harness].
func (Harness) Route(_ context.Context, site harness.Site, _ tick.Owner) (wake.Route, error) {
	return route{site}, nil
}

// TurnCursor implements [harness.TurnReader]. The record is whole each time.
func (Harness) TurnCursor(harness.Site, harness.Event) string { return "" }

// ReadTurn implements [harness.TurnReader].
func (Harness) ReadTurn(_ context.Context, site harness.Site, _ tick.Owner, w tick.Watch) tick.Progress {
	switch record := ReadRecord(site.State); {
	case record.Turn == w.ID && record.Running():
		return record.Progress
	case record.Turn == w.ID && !record.Ended:
		return CutShort(record.Progress)
	case record.Turn == "" && !record.Attached: // it did not outlast the machine
		return CutShort(w.Progress)
	}
	return w.Progress // the runner has just ended it, and the state is newer than w
}

// MemoryFolder implements [harness.MemoryLocator].
func (h Harness) MemoryFolder(site harness.Site, owner tick.Owner) string {
	if h.Memory == nil {
		return ""
	}
	return h.Memory.MemoryFolder(site, owner)
}

// Sweep implements [harness.Sweeper].
func (Harness) Sweep(site harness.Site) { ReadRecord(site.State).Sweep() }

// CutShort returns the progress of a turn whose runner has died.
func CutShort(p tick.Progress) tick.Progress {
	p.Over = true
	p.Error.Problem = tick.Problem{Reason: tick.CutShort, Detail: "its process was killed before the turn was over, so it may be half done"}
	return p
}

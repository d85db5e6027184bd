// Package statustest builds home folders with a past, by playing days of beats
// through the real state and journal on a clock that runs up to the present.
package statustest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/custom"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// A Home is a scratch home folder, seen at the present.
type Home struct {
	*agent.Registry
	tb testing.TB
}

// metered is the command harness, if it could count tokens.
type metered struct {
	custom.Harness
	harness.Meter
}

// New returns a home with no agents.
func New(tb testing.TB) Home {
	tb.Helper()
	h := Home{tb: tb, Registry: registry(home.Dir(tb.TempDir()), tick.Now)}
	h.must(h.Home.Make())
	h.Write("config.toml", `notify = ["generic://127.0.0.1/secret-topic"]`)
	return h
}

func registry(dir home.Dir, now func() tick.Instant) *agent.Registry {
	return &agent.Registry{
		Home: dir, Harnesses: []harness.Harness{metered{}}, Find: proc.Find,
		Now: func() tick.Moment { return tick.Moment{Instant: now()} },
	}
}

// Write puts a file in the home folder.
func (h Home) Write(path, text string) {
	h.tb.Helper()
	h.must(os.WriteFile(filepath.Join(string(h.Home), path), []byte(text), 0o600))
}

// Idle runs the loops of both daemons, with no work to do, until the test ends.
func (h Home) Idle() {
	var loops sync.WaitGroup
	h.tb.Cleanup(loops.Wait)
	for _, role := range unit.Daemons() {
		started := make(chan error, 2)
		loops.Go(func() {
			started <- daemon.Run(h.tb.Context(), daemon.Config{
				Role: role, Registry: registry(h.Home, tick.Now), Log: zerolog.Nop(),
				Step:  func(context.Context, *agent.Agent, agent.View) (daemon.Outcome, error) { return daemon.Outcome{}, nil },
				Peer:  func(context.Context, daemon.State) time.Duration { return 0 },
				Start: func(context.Context) { started <- nil },
			})
		})
		h.must(<-started)
	}
}

func (h Home) must(err error) {
	h.tb.Helper()
	if err != nil {
		h.tb.Fatal(err)
	}
}

// Package gemini is the harness for Gemini CLI.
//
// Gemini CLI has no way into a running conversation but its terminal, so every
// message goes through tmux. Only its hooks are a documented interface. A screen
// that is not recognised is never typed into, and the log only says how a turn
// ended and what it cost: a tick needs the hook, so the old beats that
// compression copies into the log cannot count.
package gemini

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

const name = "gemini"

// Harness is Gemini CLI. It holds no state.
type Harness struct{}

var (
	_ harness.Host     = Harness{}
	_ harness.Meter    = Harness{}
	_ harness.Detector = Harness{}
)

// Traits implements [harness.Harness]. Compactions is not set: PreCompress fires on
// every turn, and no hook follows a real compression.
func (Harness) Traits() harness.Traits {
	return harness.Traits{Name: name, Program: name, Routes: []string{pane.RouteName}, Places: []string{homeVar}}
}

// Look implements [harness.Harness].
func (Harness) Look(ctx context.Context, _ harness.Site, owner tick.Owner) harness.Observation {
	var sight harness.Observation
	if owner.ID == "" {
		return sight
	}
	if _, err := proc.Find(owner.PID, owner.Started); errors.Is(err, proc.ErrGone) {
		sight.Presence = tick.Presence{
			Activity: tick.Absent, Reason: tick.ProcessEnded,
			Detail: fmt.Sprintf("no process runs the conversation; carry on in tmux with `gemini --resume %s`", owner.ID),
		}
		return sight
	}
	sight.Presence = pane.Route(owner, readScreen).Check(ctx)
	if log, err := os.Stat(owner.Address[keyLog]); err == nil && sight.Activity == tick.Working {
		sight.Progress = log.ModTime()
	}
	return sight
}

// Route implements [harness.Harness].
func (Harness) Route(_ context.Context, site harness.Site, owner tick.Owner) (wake.Route, error) {
	if owner.ID == "" {
		return nil, harness.Blocked(tick.NoOwner, "no conversation has been adopted yet; start Gemini CLI in tmux, in %s", site.Dir)
	}
	return pane.Route(owner, readScreen), nil
}

// Kinship implements [harness.Host]. Gemini CLI has no fork. Its only copy is a
// second process on the same id, which needs no kinship to be told.
func (Harness) Kinship(context.Context, tick.Owner, harness.Event) tick.Kinship {
	return tick.Unrelated
}

// Package gemini is the harness for Gemini CLI.
//
// Gemini CLI has no way into a running conversation but its terminal, so every
// message goes through tmux. Only its hooks are a documented interface. A screen
// that is not recognised is never typed into. The log is read only for how a turn
// goes and what it costs. Ticks come from the hook alone, so the old beats that a
// compaction copies into the log cannot count.
package gemini

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

const name = "gemini"

// Harness is Gemini CLI. It holds no state.
type Harness struct{}

var (
	_ harness.Host       = Harness{}
	_ harness.Meter      = Harness{}
	_ harness.TurnReader = Harness{}
	_ harness.HookLister = Harness{}
	_ harness.Detector   = Harness{}
)

// Traits implements [harness.Harness]. Compactions is not set: PreCompress fires on
// every turn, and no hook follows a real compaction.
func (Harness) Traits() harness.Traits {
	return harness.Traits{Name: name, Program: name, Routes: []string{pane.RouteName}, Places: []string{homeVar}}
}

// Look implements [harness.Harness].
func (Harness) Look(ctx context.Context, site harness.Site, owner tick.Owner) (observed harness.Observation) {
	switch {
	case owner.ID == "":
	case proc.Ended(owner.PID, owner.Started):
		observed.Presence = harness.Presence(tick.Absent, tick.ProcessEnded,
			"no process runs the conversation; carry on in tmux with `gemini --resume %s`", owner.ID)
	default:
		observed.Presence = lookAtPane(ctx, site, owner)
	}
	return observed
}

func lookAtPane(ctx context.Context, site harness.Site, owner tick.Owner) tick.Presence {
	var screen wake.Screen
	seen := pane.Route(owner, func(s wake.Screen) wake.Reading {
		screen = s
		return readScreen(s)
	}).Check(ctx)
	if seen.Activity == tick.Working {
		// A prompt is logged only after its hooks, and the log may be a day old until then.
		signs := []time.Time{files.ModTime(owner.Address[keyLog]), files.ModTime(registryOf(site).file(owner.PID))}
		seen.Progress = slices.MaxFunc(signs, time.Time.Compare)
	}
	if asks := question(screen); seen.Reason == tick.Dialog && asks != "" {
		seen.Detail = fmt.Sprintf("Gemini CLI waits for an answer to `%s`; give it in the conversation", redact.Command(asks))
	}
	return seen
}

// Route implements [harness.Harness].
func (Harness) Route(_ context.Context, site harness.Site, owner tick.Owner) (wake.Route, error) {
	if owner.ID == "" {
		return nil, harness.Blocked(tick.NoOwner, "no conversation has been adopted yet; start Gemini CLI in tmux, in %s", site.Dir)
	}
	return pane.Route(owner, readScreen), nil
}

// Kinship implements [harness.TranscriptReader]. Gemini CLI has no fork. Its only
// kind of copy is a second process with the same id, which the caller recognises
// by itself.
func (Harness) Kinship(context.Context, tick.Owner, harness.Event) tick.Kinship {
	return tick.Unrelated
}

package briefing

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/gofrs/flock"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	stateFile = "room.json"
	lockFile  = "room.lock"
)

// A state records what the owner has been told. Losing it costs one repeat.
type state struct {
	// Briefed is a digest of the last briefing and of the session that got it.
	Briefed uint64 `json:"briefed,omitempty"`
	// Sources is a digest of what that briefing was made from, so that a prompt
	// need read no page while none has changed.
	Sources uint64 `json:"sources,omitempty"`
	// Asked is the conversation that has been asked for a baton since its last compaction.
	Asked string `json:"asked,omitempty"`
	// Unread lists the identity files that have not been read since the last compaction.
	Unread []string  `json:"unread,omitempty"`
	Scan   room.Scan `json:"survey,omitzero"`
	// Fill is how full the context was when the last turn ended.
	Fill   Fill   `json:"fill,omitzero"`
	Checks checks `json:"checks,omitzero"`
}

func load(a *agent.Agent) (state, error) {
	var s state
	err := tick.ReadFile(a.File(stateFile), &s)
	if errors.As(err, new(*tick.FormatError)) {
		return state{}, err
	} else if err != nil {
		return state{}, nil // missing or damaged, and the next save repairs that
	}
	return s, nil
}

// update changes the state under a lock, since tool hooks run side by side.
// The change must not write into the slices that it is given.
func update(ctx context.Context, a *agent.Agent, change func(*state)) error {
	// The reply goes out even if making it took all of the caller's time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	lock := flock.New(a.File(lockFile))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	before, err := load(a)
	after := before
	if change(&after); err != nil || reflect.DeepEqual(before, after) {
		return err
	}
	return tick.WriteFile(a.File(stateFile), after)
}

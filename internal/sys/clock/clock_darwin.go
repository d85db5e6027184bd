package clock

import (
	"context"

	"github.com/heartbeat/heartbeat/tick"
)

// watch calls jumped for each jump from now on. The system's own notices of
// sleep would need cgo.
func watch(ctx context.Context, jumped func()) {
	go pollForJumps(ctx, tick.Now(), tick.Now, jumped)
}

package hook

import (
	"context"
	"io"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
)

// briefs reports whether the room has a say in an event. It goes by the lease
// as the event left it, so that a new owner is briefed at once.
func briefs(a *agent.Agent, e harness.Event) bool {
	if a.Settings.Room == "" || e.Kind == harness.Ignored {
		return false
	}
	lease, err := a.Store.Lease()
	return err == nil && (&call{event: e}).inOwner(lease)
}

// attendRoom runs once the event is on record, so no room can cost a tick.
func attendRoom(ctx context.Context, a *agent.Agent, e harness.Event, reply *harness.Reply) error {
	if reply.Stop || !briefs(a, e) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	return briefing.Handle(ctx, a, e, reply)
}

// ServePart answers one of the further calls that a harness makes for a compaction;
// see [harness.Traits.CompactionParts]. It records nothing.
func ServePart(a *agent.Agent, part int, input io.Reader, output io.Writer) error {
	codec, e, err := decode(a, input)
	if err != nil || e.Kind != harness.Compacted || !briefs(a, e) {
		return err
	}
	e.Part = part
	return codec.Respond(a.Site(), e, harness.Reply{Context: briefing.CompactionPart(a, part)}, output)
}

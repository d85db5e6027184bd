package briefing_test

import (
	"context"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
)

// A plainHarness has one hook for a compaction, and reports no reads.
type plainHarness struct {
	harness.Harness
	limit int
}

func (h plainHarness) Traits() harness.Traits { return harness.Traits{ContextLimit: h.limit} }

// attend returns the context for each of a run of events, in such a harness.
func (u user) attend(ctx context.Context, limit int, kinds ...harness.EventKind) (contexts []string) {
	u.t.Helper()
	registry, err := cli.OpenRegistry(u.HeartbeatHome())
	if err != nil {
		u.t.Fatal(err)
	}
	a, err := registry.Open("brian")
	if err != nil {
		u.t.Fatal(err)
	}
	a.Harness = plainHarness{a.Harness, limit}
	for _, kind := range kinds {
		var reply harness.Reply
		if err := briefing.Handle(ctx, a, harness.Event{Kind: kind}, &reply); err != nil {
			u.t.Fatal(err)
		}
		if limit > 0 && room.Length(reply.Context) > limit {
			u.t.Errorf("a reply has %d characters", room.Length(reply.Context))
		}
		contexts = append(contexts, reply.Context)
	}
	return contexts
}

func TestOneReplyCanCarryAWholeFold(t *testing.T) {
	u := newUser(t)
	u.room("baton", "my letter")
	u.room("lesson", "a lesson")
	got := u.attend(t.Context(), 0, harness.Compacted, harness.Prompted)
	u.want(got[0], "five things", "> my letter", prompt.Builtin, "SELF/lessons.md", briefed)
	u.wantNothing(got[1])
}

func TestABriefingThatDoesNotFitGoesWithTheNextPrompt(t *testing.T) {
	u := newUser(t)
	u.room("baton", strings.Repeat("A long letter.\n", 500))
	u.room("now", strings.Repeat("A long story.\n", 500))
	got := u.attend(t.Context(), 5000, harness.Compacted, harness.Prompted, harness.Prompted)
	u.want(got[0], "five things", "A long letter.")
	u.want(got[1], briefed, "A long story.")
	u.wantNothing(got[2])
}

func TestABriefingThatUsedUpItsTimeIsNotRepeated(t *testing.T) {
	u := newUser(t)
	spent, cancel := context.WithCancel(t.Context())
	cancel()
	got := u.attend(spent, 0, harness.Prompted, harness.Prompted)
	u.want(got[0], briefed)
	u.wantNothing(got[1])
}

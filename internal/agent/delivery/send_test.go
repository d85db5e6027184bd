package delivery_test

import (
	"context"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/delivery"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/status/statustest"
	"github.com/heartbeat/heartbeat/tick"
)

func TestACommandFollowsAConversationThatMovesAsItSends(t *testing.T) {
	h := statustest.New(t)
	h.Self = daemon.Registry(h.Home).Self
	h.Add("brian", "first", 0)
	a, err := h.Open("brian")
	if err != nil {
		t.Fatal(err)
	}
	var sentTo string
	_, err = delivery.Send(t.Context(), a, func(ctx context.Context, a *agent.Agent, v agent.View) (*delivery.Delivery, error) {
		if sentTo = v.State.Lease.Owner.ID; sentTo == "first" {
			if _, err := a.Arm(ctx, agent.Arming{Owner: &tick.Owner{Session: tick.Session{ID: "second"}}}); err != nil {
				return nil, err
			}
		}
		return delivery.Test(ctx, a, v)
	})
	if err != nil || sentTo != "second" {
		t.Errorf("it went to %s: %v", sentTo, err)
	}
}

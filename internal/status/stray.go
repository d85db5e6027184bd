package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/tick"
)

// A Stray counts like messages that could not refresh the tick.
type Stray struct {
	Owner
	Generation tick.Generation `json:"generation"`
	Reason     tick.Reason     `json:"reason"`
	Count      int             `json:"count"`
	Last       Time            `json:"last"`
	// Recent is set while the stray makes status exit 1.
	Recent bool `json:"recent"`

	inOwner bool
}

func strays(a *agent.Agent, v agent.View) []Stray {
	owner := v.State.Lease.Owner
	recent := v.State.Ledger.RecentStrays(a.Settings.Schedule.Cadence()+a.Settings.Grace, v.Now.Instant)
	found := []Stray{}
	for _, s := range v.State.Strays() {
		if s.Branch && s.ID == owner.ID && s.Generation < v.State.Lease.Generation && a.Ended(s.Session) {
			continue // that session has since been resumed, and given the heartbeat
		}
		found = append(found, Stray{
			Owner: Owner{s.ID, s.PID}, Generation: s.Generation, Reason: s.Reason, Count: s.Count,
			Last: Time{v.Now.Place(s.Last)}, Recent: slices.Contains(recent, s), inOwner: owner.ID != "" && owner.Is(s.Session),
		})
	}
	return found
}

// RecentStrays returns the strays that make status exit 1.
func (a *Agent) RecentStrays() []Stray {
	return slices.DeleteFunc(slices.Clone(a.Strays), func(s Stray) bool { return !s.Recent })
}

// Sentence says where a stray arrived, how often and when.
func (s Stray) Sentence(now time.Time) string {
	where := s.String()
	if s.inOwner {
		where = "the owner, " + where
	}
	return fmt.Sprintf("%s of generation %d in %s, the last %s", Count(s.Count, "beat"), s.Generation, where, Relative(s.Last, now))
}

// Fix says how to end the strays. The owner's own beats must go on.
func (s Stray) Fix() string {
	if s.inOwner {
		return "if the strays go on, stop what repeats those old beats, and leave the current ones alone"
	}
	return "if the strays go on, stop the timer in " + s.String()
}

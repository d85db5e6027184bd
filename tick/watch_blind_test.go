package tick

import (
	"testing"
	"time"
)

func TestATurnThatCannotBeSeenIsNotCalledUnanswered(t *testing.T) {
	p := Policy{Schedule: Every(time.Hour)}
	began := Instant{Wall: time.Unix(1000, 0), Boot: "b", Awake: time.Hour}
	for blind, missed := range map[bool]int{false: 1, true: 0} {
		var s State
		s.Ledger.Turn = Turn{At: began}
		s.WatchTurn(Stamp{Kind: Beat, N: 1}, "", "", began)
		s.FollowTurn(Progress{Blind: blind}, Presence{}, p, began.Add(time.Minute))
		if s.Watching() || s.Turns.Missed.Count != missed {
			t.Errorf("blind %t: got %+v, want %d missed and no watch", blind, s.Turns, missed)
		}
	}
}

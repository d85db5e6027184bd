package tick

import (
	"testing"
	"time"
)

func TestGoingWestOverMidnightGivesNoNewTokens(t *testing.T) {
	spent := Spending{Day: "2026-01-06", Tokens: Tokens{Input: 9}}
	for day, want := range map[int]int64{4: 0, 5: 9, 6: 9, 7: 0} {
		if got := spent.On(time.Date(2026, 1, day, 20, 0, 0, 0, time.UTC)).Total(); got != want {
			t.Errorf("on day %d, %d are spent, want %d", day, got, want)
		}
	}
}

package clock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

func TestComparingFindsEachJumpOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		wall, asleep time.Duration
		want         int
	}{
		"steady":      {0, 0, 0},
		"slewed":      {3 * time.Millisecond, 0, 0},
		"slept":       {time.Hour, time.Hour, 1},
		"set forward": {time.Minute, 0, 1},
		"set back":    {-time.Minute, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := tick.Instant{Wall: time.Now(), Boot: "boot", Awake: time.Hour}
				read := func() tick.Instant {
					now := start.Add(time.Since(start.Wall))
					now.Wall, now.Asleep = now.Wall.Add(tc.wall), tc.asleep
					return now
				}
				jumps := make(chan struct{}, 100)
				go pollForJumps(t.Context(), start, read, func() { jumps <- struct{}{} })
				time.Sleep(10 * checkEvery)
				if len(jumps) != tc.want {
					t.Errorf("%d jumps, want %d", len(jumps), tc.want)
				}
			})
		})
	}
}

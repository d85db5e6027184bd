package tick_test

import (
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

func TestClocksThatDriftApartAreNotAStep(t *testing.T) {
	then := tick.Instant{Wall: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), Boot: "one", Awake: time.Hour}
	for _, c := range []struct{ awake, asleep, gained, want time.Duration }{
		{24 * time.Hour, 0, 2 * time.Second, 0},
		{time.Hour, 7 * 24 * time.Hour, -15 * time.Second, 0},
		{time.Minute, 0, 2 * time.Second, 2 * time.Second},
		{24 * time.Hour, 0, -time.Minute, -time.Minute},
	} {
		now := then.Add(c.awake)
		now.Wall, now.Asleep = now.Wall.Add(c.asleep+c.gained), c.asleep
		if got := now.Stepped(then); got != c.want {
			t.Errorf("%v gained in %v is a step of %v, want %v", c.gained, c.awake+c.asleep, got, c.want)
		}
	}
}

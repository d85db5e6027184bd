package schedule

import (
	"testing"
	"time"
)

// These are the spellings in the leases that users have.
func TestTheIDOfAScheduleNeverChanges(t *testing.T) {
	must := func(s Schedule, err error) Schedule {
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	nights, err := ParseHours("22:00-06:30")
	if err != nil {
		t.Fatal(err)
	}
	for want, s := range map[string]Schedule{
		"every 30m":                      must(Every(30*time.Minute, Hours{}, time.UTC)),
		"every 1h30m, 22:00-06:30":       must(Every(90*time.Minute, nights, nil)),
		"every 2d, 22:00-06:30 (UTC)":    must(Every(48*time.Hour, nights, time.UTC)),
		"cron 0 9 * * mon-fri (UTC)":     must(Cron("0 9 * * mon-fri", Hours{}, time.UTC)),
		"cron */15 * * * *, 22:00-06:30": must(Cron("*/15 * * * *", nights, nil)),
	} {
		if got := s.ID(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

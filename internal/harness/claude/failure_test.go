package claude

import (
	"testing"
	"time"
	_ "time/tzdata" // for machines without a zone database

	"github.com/heartbeat/heartbeat/tick"
)

// A Saturday, at 15:30:20 on a clock that is two hours ahead of UTC.
var limitedAt = time.Date(2026, 12, 26, 15, 30, 20, 0, time.FixedZone("", 2*3600))

var resets = map[string]string{
	"You've hit your limit · resets 3:45pm":       "2026-12-26T13:45:00Z",
	"resets 3pm":                                  "2026-12-27T13:00:00Z",
	"resets 12am":                                 "2026-12-26T22:00:00Z",
	"resets 12pm (America/Los_Angeles)":           "2026-12-26T20:00:00Z",
	"resets 11:00\u202fPM (UTC)":                  "2026-12-26T23:00:00Z",
	"resets Mon 12:00am":                          "2026-12-27T22:00:00Z",
	"resets Sat 9am":                              "2027-01-02T07:00:00Z",
	"resets Dec 30, 4:52pm (Asia/Tokyo)":          "2026-12-30T07:52:00Z",
	"resets Jan 1, 2027, 1am (UTC)":               "2027-01-01T01:00:00Z",
	"resets Jan 15 at 12am (Australia/Melbourne)": "2027-01-14T13:00:00Z",
	"resets 3:30pm":                               "2026-12-26T13:31:00Z", // later in this minute
	"resets 3:25pm":                               "",                     // has just passed
	"resets Jul 15 at 12am":                       "",                     // further off than any limit
	"resets 3:45pm (Mars/Olympus)":                "",
	"resets 13:45pm":                              "",
	"resets soon":                                 "",
}

func TestALimitNamesItsEnd(t *testing.T) {
	for message, text := range resets {
		want, _ := time.Parse(time.RFC3339, text)
		if got := failure("rate_limit", message, limitedAt).RetryAt; !got.Equal(want) {
			t.Errorf("%q gives %v, want %v", message, got, want)
		}
	}
}

func FuzzResetTime(f *testing.F) {
	for message := range resets {
		f.Add(message, uint32(limitedAt.Unix()))
	}
	f.Fuzz(func(t *testing.T, message string, seconds uint32) {
		now := time.Unix(int64(seconds), 0).UTC()
		if at := resetTime(message, now); !at.IsZero() && (!at.After(now) || at.Sub(now) > tick.LongestLimit+48*time.Hour) {
			t.Errorf("at %v it gives %v", now, at)
		}
	})
}

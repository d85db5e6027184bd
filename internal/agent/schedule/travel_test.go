package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
)

func TestAChangeOfZoneNeitherDoublesNorLosesNorBackdatesABeat(t *testing.T) {
	utc := func(text string) time.Time {
		at, err := time.Parse("2006-01-02 15:04", "2026-01-"+text)
		if err != nil {
			t.Fatal(err)
		}
		return at
	}
	type change struct {
		at     string
		offset int // in hours; the machine begins in UTC
	}
	for name, tt := range map[string]struct {
		when, hours string
		last        string
		changes     []change
		want        string
	}{
		"the hours open by the change":      {"30m", "08:00-20:00", "05 19:45", []change{{"06 03:00", 9}}, "06 03:00"},
		"the hours close by the change":     {"30m", "08:00-20:00", "05 11:45", []change{{"05 12:00", 9}}, "05 23:00"},
		"the hours stay open":               {"30m", "08:00-20:00", "05 11:45", []change{{"05 12:00", 1}}, "05 12:15"},
		"a beat that was overdue stays so":  {"30m", "08:00-20:00", "05 09:00", []change{{"05 12:00", 9}}, "05 09:30"},
		"two changes in one night":          {"30m", "08:00-20:00", "05 19:45", []change{{"06 01:00", 3}, {"06 02:00", 1}}, "06 07:00"},
		"west, after the daily beat":        {"0 9 * * *", "", "05 09:00", []change{{"05 10:00", -5}}, "06 14:00"},
		"west, before the daily beat":       {"0 9 * * *", "", "04 09:00", []change{{"05 08:00", -5}}, "05 14:00"},
		"east, over the daily beat":         {"0 9 * * *", "", "04 09:00", []change{{"05 08:00", 5}}, "05 08:00"},
		"east, after the daily beat":        {"0 9 * * *", "", "05 09:00", []change{{"05 10:00", 5}}, "06 04:00"},
		"west and back, after the beat":     {"0 9 * * *", "", "05 09:00", []change{{"05 10:00", -5}, {"05 11:00", 0}}, "06 09:00"},
		"west, with a frequent cron":        {"*/15 * * * *", "", "05 09:00", []change{{"05 09:05", -5}}, "05 09:15"},
		"east, with a frequent cron":        {"*/15 * * * *", "", "05 09:00", []change{{"05 09:05", 5}}, "05 09:05"},
		"new rules, with the same time now": {"0 9 * * *", "", "05 09:00", []change{{"05 10:00", 0}}, "06 09:00"},
	} {
		var hours Hours
		if tt.hours != "" {
			hours, _ = ParseHours(tt.hours)
		}
		s, err := Every(30*time.Minute, hours, nil)
		if strings.Contains(tt.when, "*") {
			s, err = Cron(tt.when, hours, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		zone := &clock.Zone{Location: time.UTC}
		for _, c := range tt.changes {
			zone = zone.Change(time.FixedZone("", c.offset*3600), utc(c.at))
		}
		if got := s.On(zone).Next(utc(tt.last)); !got.Equal(utc(tt.want)) || s.On(zone).ID() != s.ID() {
			t.Errorf("%s: %q is next due at %v, want %s", name, s.On(zone).ID(), got.UTC(), tt.want)
		}
	}
}

package schedule

import (
	"strings"
	"testing"
	"time"
)

// In 2027 the clocks change like this:
//
//	New York   14 March, 02:00 to 03:00       7 November, 02:00 to 01:00
//	Santiago   5 September, 00:00 to 01:00    4 April, 00:00 to 23:00
//	Lord Howe  3 October, 02:00 to 02:30      4 April, 02:00 to 01:30
func TestNext(t *testing.T) {
	for _, tt := range []struct {
		name, when, hours, zone string
		beats                   string // each is the next after the one before
	}{
		{
			"a cadence keeps its phase", "15m", "", "UTC",
			"2027-01-04 10:07 +0000, 2027-01-04 10:22 +0000",
		},
		{
			"nothing is due at night", "30m", "08:00-23:00", shanghai,
			"2027-01-04 22:00 +0800, 2027-01-04 22:30 +0800, 2027-01-05 08:00 +0800, 2027-01-05 08:30 +0800",
		},
		{
			"a start at night waits for the morning", "30m", "08:00-23:00", shanghai,
			"2027-01-05 00:56 +0800, 2027-01-05 08:00 +0800",
		},
		{
			"hours cross midnight", "3h", "22:00-02:00", "UTC",
			"2027-01-04 22:00 +0000, 2027-01-05 01:00 +0000, 2027-01-05 22:00 +0000",
		},
		{
			"Monday follows Friday", "*/30 * * * mon-fri", "08:00-23:00", shanghai,
			"2027-01-08 22:10 +0800, 2027-01-08 22:30 +0800, 2027-01-11 08:00 +0800",
		},
		{
			"cron keeps its minutes when the hours open", "*/20 * * * *", "08:10-09:00", "UTC",
			"2027-01-04 08:40 +0000, 2027-01-05 08:20 +0000",
		},
		{
			"a day of the month or a weekday", "0 0 13 * fri", "", "UTC",
			"2027-01-08 00:00 +0000, 2027-01-13 00:00 +0000, 2027-01-15 00:00 +0000",
		},
		{
			"leap days can be eight years apart", "0 0 29 2 *", "", "UTC",
			"2096-02-29 00:00 +0000, 2104-02-29 00:00 +0000",
		},
		{
			"hours open after a leap year's last day", "1h", "08:00-09:00", newYork,
			"2040-12-31 08:30 -0500, 2041-01-01 08:00 -0500",
		},
		{
			"New York, spring: a daily beat is not skipped", "30 2 * * *", "", newYork,
			"2027-03-13 02:30 -0500, 2027-03-14 03:30 -0400, 2027-03-15 02:30 -0400",
		},
		{
			"New York, autumn: a daily beat is not doubled", "30 1 * * *", "", newYork,
			"2027-11-06 01:30 -0400, 2027-11-07 01:30 -0400, 2027-11-08 01:30 -0500",
		},
		{
			"New York, autumn: nor after a start in the second pass", "30 1 * * *", "", newYork,
			"2027-11-07 01:10 -0500, 2027-11-08 01:30 -0500",
		},
		{
			"New York, spring: two hours do not become three", "0 */2 * * *", "", newYork,
			"2027-03-14 00:00 -0500, 2027-03-14 03:00 -0400, 2027-03-14 04:00 -0400",
		},
		{
			"New York, spring: the hours open in the jump", "30m", "02:30-05:00", newYork,
			"2027-03-13 04:45 -0500, 2027-03-14 03:00 -0400",
		},
		{
			"New York, spring: the jump takes all the hours", "30m", "02:00-03:00", newYork,
			"2027-03-13 02:45 -0500, 2027-03-15 02:00 -0400",
		},
		{
			"New York, autumn: the hours open by the new clock", "30m", "08:00-23:00", newYork,
			"2027-11-06 22:45 -0400, 2027-11-07 08:00 -0500",
		},
		{
			"Santiago, spring: a day with no midnight has its beat", "@daily", "", santiago,
			"2027-09-04 00:00 -0400, 2027-09-05 01:00 -0300, 2027-09-06 00:00 -0300",
		},
		{
			"Santiago, spring: Saturday's beat is not on Sunday", "0 9 * * 6", "", santiago,
			"2027-09-04 12:00 -0400, 2027-09-11 09:00 -0300",
		},
		{
			"Santiago, autumn: a daily beat is not doubled", "30 23 * * *", "", santiago,
			"2027-04-02 23:30 -0300, 2027-04-03 23:30 -0300, 2027-04-04 23:30 -0400",
		},
		{
			"Lord Howe, spring: no day is skipped", "0 2,9 * * *", "", lordHowe,
			"2027-10-02 09:00 +1030, 2027-10-03 02:30 +1100, 2027-10-03 09:00 +1100",
		},
		{
			"Lord Howe, autumn: no day is skipped or doubled", "45 1,9 * * *", "", lordHowe,
			"2027-04-03 09:45 +1100, 2027-04-04 01:45 +1100, 2027-04-04 09:45 +1030",
		},
		{
			"Lord Howe, spring: an hourly beat comes early", "@hourly", "", lordHowe,
			"2027-10-03 01:00 +1030, 2027-10-03 02:30 +1100, 2027-10-03 03:00 +1100",
		},
		{
			"Lord Howe, autumn: an hourly beat waits for the hour", "@hourly", "", lordHowe,
			"2027-04-04 01:00 +1100, 2027-04-04 02:00 +1030",
		},
		{
			"Samoa skipped a whole day", "0 9 * * *", "", "Pacific/Apia",
			"2011-12-29 09:00 -1000, 2011-12-31 09:00 +1400, 2012-01-01 09:00 +1400",
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := build(tt.when, tt.hours, tt.zone)
			beats := strings.Split(tt.beats, ", ")
			for i, want := range beats[1:] {
				if got := s.Next(at(beats[i])).In(s.Location()).Format(stampLayout); got != want {
					t.Errorf("after %s: got %s, want %s", beats[i], got, want)
				}
			}
		})
	}
}

func TestIntervalsStayRealThroughClockChanges(t *testing.T) {
	for zoneName, intervals := range map[string][]string{
		newYork:  {"30m", "2h", "*/30 * * * *", "15 * * * *"},
		santiago: {"30m", "2h", "*/30 * * * *", "15 * * * *"},
		lordHowe: {"30m", "2h", "*/30 * * * *", "*/10 * * * *"},
	} {
		for _, when := range intervals {
			s := build(when, "", zoneName)
			for _, change := range clockChanges(s.Location()) {
				for beat := s.Next(change.Add(-day)); beat.Before(change.Add(day)); beat = s.Next(beat) {
					if gap := s.Next(beat).Sub(beat); gap != s.Cadence() {
						t.Errorf("%v in %s: a gap of %v after %v", s, zoneName, gap, beat)
					}
				}
			}
		}
	}
}

// clockChanges returns the first two ends of a zone period in or after 2027.
func clockChanges(loc *time.Location) []time.Time {
	_, first := time.Date(2027, time.January, 2, 0, 0, 0, 0, loc).ZoneBounds()
	_, second := first.ZoneBounds()
	return []time.Time{first, second}
}

func TestEveryRefusesLessThanASecond(t *testing.T) {
	_, err := Every(time.Second-1, Hours{}, nil)
	wantProblem(t, "under a second", err, "shorter than a second", `"1s"`)
}

func TestString(t *testing.T) {
	for want, s := range map[string]Schedule{
		"every 1h30m":                            build("90m", "", shanghai),
		"every 30m, 08:00-23:00":                 build("30m", "8-23", "Local"),
		"every 30m, 08:00-23:00 (Asia/Shanghai)": build("30m", "8-23", shanghai),
		"cron 0 9 * * Mon-Fri":                   build("0  9 * * Mon-Fri", "", "Local"),
	} {
		if got := s.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkNext(b *testing.B) {
	friday := at("2027-01-08 22:45 +0800")
	for name, when := range map[string]string{"every": "30m", "cron": "*/30 * * * mon-fri"} {
		s := build(when, "08:00-23:00", shanghai)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.Next(friday)
			}
		})
	}
}

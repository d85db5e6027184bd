package schedule

import (
	"testing"
	"time"
)

func TestCronAsPeopleWriteIt(t *testing.T) {
	for want, texts := range map[string][]string{
		"0 9 * * 0":         {"0 9 * * 7", "00 09 ? * SUN", " 0\t9  * * Sunday "},
		"0 9 * * 0,6":       {"0 9 * * sat-sun", "0 9 * * 6-7", "0 9 * * 6,0", "0 9 * * sat, sun"},
		"0 9 * * 0,5-6":     {"0 9 * * 5-7", "0 9 * * fri-sun"},
		"0 9 * * 0-6":       {"0 9 * * 0-7", "0 9 * * 1-7", "0 9 * * mon-sun"},
		"0 9 13 * 0-6":      {"0 9 13 * *,5"},
		"0 9 * * 0,2,4,6":   {"0 9 * * 7/2"},
		"0 0-6,22-23 * * *": {"0 22-6 * * *"},
		"0 0,2,22 * * *":    {"0 22-3/2 * * *"},
		"0 0 1 1-2,11-12 *": {"0 0 1 nov-February *"},
		"5,25,45 * * * *":   {"5/20 * * * *"},
		"*/15 * * * *":      {"0,15,30,45 * * * *", "*/15 */1 * * *"},
		"0 * * * *":         {"@hourly", "*/60 * * * *"},
		"0 0 * * *":         {" @Daily ", "@midnight", "0 */24 * * *"},
		"0 0 * * 0":         {"@weekly"},
		"0 0 1 * *":         {"@monthly"},
		"0 0 1 1 *":         {"@yearly", "@annually"},
	} {
		for _, text := range texts {
			s, err := Cron(text, Hours{}, nil)
			if err != nil {
				t.Errorf("Cron(%q): %v", text, err)
			} else if got, err := s.CronLine(); got != want {
				t.Errorf("Cron(%q) is %q, %v, want %q", text, got, err, want)
			}
		}
	}
}

var badCrons = []struct{ text, cause, fix string }{
	{"", "has 0", "*/30"},
	{"* * * *", "has 4", "*/30"},
	{"0 0 9 * * *", "has 6", "seconds"},
	{"TZ=", "time zone", "timezone ="},
	{"TZ=UTC", "time zone", "timezone ="},
	{"TZ= 0 0 * * *", "time zone", "timezone ="},
	{"CRON_TZ=UTC\t0 0 * * *", "time zone", "timezone ="},
	{"15m", "a cadence", `every = "15m"`},
	{"@every 1d", "a cadence", `every = "1d"`},
	{"@every 0s", "unknown shorthand", "@daily"},
	{"@reboot", "unknown shorthand", "@daily"},
	{"0 0 30 2 *", "never fires", "day of the month"},
	{"0 0 31 4,6 *", "never fires", "day of the month"},
	{",5 * * * *", `"" is not a valid minute`, "0 to 59"},
	{"*-5 * * * *", `"*" is not a valid minute`, "0 to 59"},
	{"0 24 * * *", `"24" is not a valid hour`, "0 to 23"},
	{"0 0 L * *", `"l" is not a valid day of the month`, "1 to 31"},
	{"0 0 * * 8", `"8" is not a valid weekday`, `"sun"`},
	{"*/0 * * * *", "not a valid step", "above 0"},
	{"*/45 * * * *", "even gaps", `every = "45m"`},
	{"*/90 * * * *", "even gaps", `every = "90m"`},
	{"0 */36 * * *", "even gaps", `every = "36h"`},
	{"0 0 */45 * *", "even gaps", "every ="},
	{"0 0 */2 * 1", "crons disagree", `"*"`},
}

func TestBadCronsGetACauseAndAFix(t *testing.T) {
	for _, tt := range badCrons {
		_, err := Cron(tt.text, Hours{}, nil)
		wantProblem(t, tt.text, err, tt.cause, tt.fix)
	}
	_, err := Cron("0 3,23 * * *", must(ParseHours("8-23")), nil)
	wantProblem(t, "a cron at night", err, "never fires inside the hours 08:00-23:00", "widen")
}

func TestCadenceOfACronIsItsSmallestGap(t *testing.T) {
	for _, tt := range []struct{ cron, hours, want string }{
		{"* * * * *", "", "1m"},
		{"*/30 9-17 * * 1-5", "", "30m"},
		{"0 */2 * * *", "", "2h"},
		{"30 2 * * *", "", "1d"},
		{"0 1,23 * * *", "", "2h"},
		{"0 1,23 * * mon", "", "22h"},
		{"0 9 * * 1-5", "", "1d"},
		{"0 9 * * mon,thu", "", "3d"},
		{"@weekly", "", "7d"},
		{"@monthly", "", "28d"},
		{"0 0 29 2 *", "", "1461d"},
		{"0 8,9,15 * * *", "09:00-23:00", "6h"},
	} {
		if got := FormatDuration(build(tt.cron, tt.hours, newYork).Cadence()); got != tt.want {
			t.Errorf("%q in %q: got %s, want %s", tt.cron, tt.hours, got, tt.want)
		}
	}
}

func FuzzCron(f *testing.F) {
	for _, tt := range badCrons {
		f.Add(tt.text, "", uint32(0))
	}
	f.Add("*/7 22-6 * nov-feb sat-sun", "23:10-02:30", uint32(1_800_000_000))
	f.Add("0 0 29 2 *", "0-1", uint32(4_000_000_000))
	loc := zone(santiago)
	f.Fuzz(func(t *testing.T, text, hoursText string, unix uint32) {
		hours, err := ParseHours(hoursText)
		if err != nil {
			return
		}
		s, err := Cron(text, hours, loc)
		if err != nil {
			wantProblem(t, text, err, "", "")
			return
		}
		now := time.Unix(int64(unix), 0)
		if next := s.Next(now); !next.After(now) || !s.Opens(next).Equal(next) || s.Cadence() < time.Minute {
			t.Errorf("%v after %v: next %v, cadence %v", s, now, next, s.Cadence())
		}
		line, err := s.cronLine(loc, now)
		if err != nil {
			t.Fatalf("%v has no line in its own zone: %v", s, err)
		}
		if again, err := Cron(line, hours, loc); err != nil || !again.Next(now).Equal(s.Next(now)) {
			t.Errorf("%v is not the same as its line %q: %v", s, line, err)
		}
	})
}

package schedule

import "testing"

func TestCronLineIsInTheMachinesZone(t *testing.T) {
	now := at("2027-01-10 12:00 +0000")
	for _, tt := range []struct{ when, hours, zone, machine, want string }{
		{"1m", "", "UTC", "UTC", "* * * * *"},
		{"30m", "", lordHowe, newYork, "*/30 * * * *"},
		{"6h", "", "UTC", "UTC", "0 */6 * * *"},
		{"1d", "", "UTC", "UTC", "0 0 * * *"},
		{"30m", "08:00-23:00", newYork, newYork, "*/30 8-22 * * *"},
		{"15m", "08:20-22:40", "UTC", "UTC", "*/15 8-22 * * *"},
		{"1h", "22:00-06:00", "UTC", "UTC", "0 0-5,22-23 * * *"},
		{"1h", "08:30-12:00", "UTC", "UTC", "0 9-11 * * *"},
		{"1h", "08:10-08:20", "UTC", "UTC", "10 8 * * *"},
		{"4h", "08:30-23:00", "UTC", "UTC", "30 8,12,16,20 * * *"},
		{"30m", "08:00-23:00", shanghai, "UTC", "*/30 0-14 * * *"},
		{"30m", "08:00-23:00", "Asia/Kolkata", "UTC", "*/30 2-17 * * *"},
		{"30m", "08:00-12:00", newYork, "UTC", "*/30 12-16 * * *"}, // summer and winter together
		{"*/10 * * * mon-fri", "9-17", "UTC", "UTC", "*/10 9-16 * * 1-5"},
		{"0 9 * * 1-5", "", shanghai, "UTC", "0 1 * * 1-5"},
		{"0 6 * * *", "", shanghai, "UTC", "0 22 * * *"},
		{"0 9 * * *", "", "America/Chicago", newYork, "0 10 * * *"},
	} {
		got, err := build(tt.when, tt.hours, tt.zone).cronLine(zone(tt.machine), now)
		if got != tt.want {
			t.Errorf("%+v: got %q, %v", tt, got, err)
		}
	}
}

func TestCronLineRefusesWhatCronCannotSay(t *testing.T) {
	for _, tt := range []struct{ when, zone, cause, fix string }{
		{"45m", "UTC", "cannot say every 45m", `"30m"`},
		{"30s", "UTC", "cannot say every 30s", `"1m"`},
		{"90m", "UTC", "cannot say every 1h30m", `"1h"`},
		{"5h", "UTC", "cannot say every 5h", `"4h"`},
		{"2d", "UTC", "cannot say every 2d", `"1d"`},
		{"0 9 * * *", newYork, newYork, "remove timezone"},     // moves twice a year
		{"0 6 * * mon", shanghai, shanghai, "remove timezone"}, // is on Sunday here
	} {
		_, err := build(tt.when, "", tt.zone).cronLine(zone("UTC"), at("2027-01-10 12:00 +0000"))
		wantProblem(t, tt.when, err, tt.cause, tt.fix)
	}
}

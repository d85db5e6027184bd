package schedule

import (
	"testing"
	"time"
)

func TestATimeAsPeopleWriteIt(t *testing.T) {
	now := time.Date(2027, 3, 13, 10, 0, 0, 0, zone(newYork)) // the clocks go forward that night
	for _, tt := range []struct {
		text string
		dir  Direction
		want string
	}{
		{"2h", Ahead, "13 12:00"},
		{"in 90 min", Ahead, "13 11:30"},
		{"2h", Ago, "13 08:00"},
		{"17:30", Ahead, "13 17:30"},
		{"9am", Ahead, "14 09:00"},
		{"10:00", Ahead, "14 10:00"},
		{"22:00", Ago, "12 22:00"},
		{"Tomorrow 17:30", Ahead, "14 17:30"},
		{"today 9:00", Ahead, "13 09:00"},
		{"2027-03-20 08:15", Ahead, "20 08:15"},
		{"2027-03-20T12:00:00Z", Ahead, "20 08:00"},
	} {
		if got, err := ParseWhen(tt.text, now, tt.dir); err != nil || got.In(now.Location()).Format("2 15:04") != tt.want {
			t.Errorf("%q: got %v, %v, want %s", tt.text, got, err, tt.want)
		}
	}
	for _, text := range []string{"", "9", "tomorrow", "friday", "25:00", "-2h", "2027-02-30"} {
		_, err := ParseWhen(text, now, Ahead)
		wantProblem(t, text, err, "", "write a length of time")
	}
}

func TestAListOfCronsIsDueWheneverOneIs(t *testing.T) {
	s := must(Crons([]string{"0 6 * * *", "30 6 * * fri", "0 6 1 * *"}, Hours{}, time.UTC))
	at := time.Date(2026, 12, 31, 7, 0, 0, 0, time.UTC)
	for _, want := range []string{"Fri 06:00", "Fri 06:30", "Sat 06:00"} {
		if at = s.Next(at); at.Format("Mon 15:04") != want {
			t.Fatalf("got %v, want %s", at, want)
		}
	}
	if s.Cadence() != 30*time.Minute {
		t.Errorf("the cadence is %v", s.Cadence())
	}
}

package schedule

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// A model is a cron and its hours, simple enough to check a minute at a time.
type model struct {
	minuteStep, firstMinute int
	firstHour, lastHour     int
	hours                   window
	loc                     *time.Location
}

func randomModel(r *rand.Rand) model {
	zones := []string{newYork, santiago, lordHowe, "Europe/London", "Pacific/Chatham", "America/Nuuk", "Antarctica/Troll"}
	m := model{minuteStep: []int{7, 15, 30, 60}[r.IntN(4)], loc: zone(zones[r.IntN(len(zones))])}
	m.firstMinute = r.IntN(m.minuteStep)
	m.firstHour = (21 + r.IntN(7)) % 24 // clocks change at night
	m.lastHour = (m.firstHour + []int{0, 1, 5, 23}[r.IntN(4)]) % 24
	if r.IntN(2) == 0 {
		m.hours = window{r.IntN(minutesPerDay), r.IntN(5 * 60)}
	}
	return m
}

func (m model) cron() string {
	return fmt.Sprintf("%d-59/%d %d-%d * * *", m.firstMinute, m.minuteStep, m.firstHour, m.lastHour)
}

func (m model) hasHour(hour int) bool {
	return (hour-m.firstHour+48)%24 <= (m.lastHour-m.firstHour+24)%24
}

func (m model) open(t time.Time) bool {
	minute, h := t.Hour()*60+t.Minute(), m.hours
	if h.open < h.close {
		return h.open <= minute && minute < h.close
	}
	return h.open <= minute || minute < h.close
}

func (m model) matches(t time.Time) bool {
	return m.open(t) && m.hasHour(t.Hour()) && t.Minute()%m.minuteStep == m.firstMinute
}

func (m model) fires(t time.Time) bool {
	t = t.In(m.loc)
	change, _ := t.ZoneBounds()
	_, offset := t.Zone()
	_, oldOffset := change.Add(-time.Second).Zone()
	jump := time.Duration(offset-oldOffset) * time.Second
	switch {
	case t.Sub(change) >= jump.Abs():
		return m.matches(t)
	case jump > 0:
		return m.matches(t) || m.open(t) && m.matches(t.In(time.FixedZone("", oldOffset)))
	default:
		return m.matches(t) && m.hasHour(t.Hour()-1) && m.hasHour(t.Hour()+1)
	}
}

// firstMinuteAfter returns the first whole minute after t that passes the test.
func firstMinuteAfter(t time.Time, test func(time.Time) bool) time.Time {
	for t = t.Truncate(time.Minute).Add(time.Minute); !test(t); {
		t = t.Add(time.Minute)
	}
	return t
}

func TestSchedulesAgreeWithAWalkThroughEveryMinute(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for checked := 0; checked < 2000; {
		m := randomModel(r)
		s, err := Cron(m.cron(), Hours{[]window{m.hours}}, m.loc)
		if err != nil {
			wantProblem(t, m.cron(), err, "never fires inside the hours", "")
			continue
		}
		checked++
		now := clockChanges(m.loc)[r.IntN(2)].Add(time.Duration(r.Int64N(int64(8*time.Hour))) - 5*time.Hour)

		if got, want := s.Next(now), firstMinuteAfter(now, m.fires); !got.Equal(want) {
			t.Fatalf("%v: Next(%v) = %v, want %v", s, now, got, want)
		}
		want := now
		if !m.open(now) {
			want = firstMinuteAfter(now, m.open)
		}
		if got := s.Opens(now); !got.Equal(want) {
			t.Fatalf("%v: Opens(%v) = %v, want %v", s, now, got, want)
		}
	}
}

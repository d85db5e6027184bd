package web

import (
	"testing"
	"time"
	_ "time/tzdata" // for machines without a zone database

	"github.com/heartbeat/heartbeat/tick"
)

func TestADayWithNoMidnightHasItsOwnBar(t *testing.T) {
	santiago, err := time.LoadLocation("America/Santiago")
	if err != nil {
		t.Fatal(err)
	}
	week := newDays(time.Date(2024, time.September, 8, 12, 0, 0, 0, santiago))
	week.add(time.Date(2024, time.September, 7, 23, 30, 0, 0, santiago), tick.Tokens{Input: 5})
	if bars := week.chart(); bars[5].Tokens != 5 || bars[6].Known || bars[6].Date != "Sunday 8 September" {
		t.Errorf("the week ends %+v", bars[5:])
	}
}

package schedule

import (
	"errors"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // for machines without a zone database

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

const (
	newYork  = "America/New_York"
	santiago = "America/Santiago"
	lordHowe = "Australia/Lord_Howe"
	shanghai = "Asia/Shanghai"

	stampLayout = "2006-01-02 15:04 -0700"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zone(name string) *time.Location { return must(time.LoadLocation(name)) }

func at(stamp string) time.Time { return must(time.Parse(stampLayout, stamp)) }

// build makes a schedule from a cadence or a cron expression.
func build(when, hours, zoneName string) Schedule {
	if d, err := ParseDuration(when); err == nil {
		return must(Every(d, must(ParseHours(hours)), zone(zoneName)))
	}
	return must(Cron(when, must(ParseHours(hours)), zone(zoneName)))
}

// wantProblem checks that err has a cause and a fix that hold the given words.
func wantProblem(t *testing.T, input string, err error, cause, fix string) {
	t.Helper()
	p, ok := errors.AsType[*fault.Error](err)
	if !ok {
		t.Errorf("%q: got error %v, want one with a hint", input, err)
	} else if !strings.Contains(p.Error(), cause) || !strings.Contains(p.Hint(), fix) || p.Hint() == "" {
		t.Errorf("%q: got %q with hint %q, want %q with hint %q", input, p.Error(), p.Hint(), cause, fix)
	}
}

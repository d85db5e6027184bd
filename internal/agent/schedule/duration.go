package schedule

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

const (
	// maxDuration keeps sums and multiples of settings far from overflow.
	maxDuration = 3650 * day

	durationExample = `write a number and a unit (s, m, h or d), such as "30m" or "1h30m"`
)

// A unit is a length of time and its names. The first is the one we write.
type unit struct {
	length time.Duration
	names  []string
}

// units lists them from the longest down.
var units = []unit{
	{7 * day, []string{"w", "wk", "wks", "week", "weeks"}},
	{day, []string{"d", "day", "days"}},
	{time.Hour, []string{"h", "hr", "hrs", "hour", "hours"}},
	{time.Minute, []string{"m", "min", "mins", "minute", "minutes"}},
	{time.Second, []string{"s", "sec", "secs", "second", "seconds"}},
	{time.Millisecond, []string{"ms", "msec", "millisecond", "milliseconds"}},
}

// ParseDuration reads a length of time above zero, as people write it: "30m",
// "30M", "30 min", "1d", "1.5h" or "1h 30m". A day is 24 hours. The result is
// a whole number of milliseconds.
func ParseDuration(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.TrimSpace(text))
	if strings.HasPrefix(rest, "-") {
		return 0, fault.New("must be above zero").Try(durationExample)
	}
	var total float64
	last := -1 // the index of the last unit read
	for {
		number, name, tail := cutTerm(rest)
		n, err := strconv.ParseFloat(number, 64)
		i := slices.IndexFunc(units, func(u unit) bool { return slices.Contains(u.names, name) })
		switch {
		case err != nil || name == "" && tail != "":
			return 0, fault.New("not a length of time").Try(durationExample)
		case name == "":
			return 0, missingUnit(total, n, last)
		case i < 0:
			return 0, fault.New("unknown unit %q", name).Try(durationExample)
		case i <= last:
			return 0, fault.New("units must go from longest to shortest, once each").Try(durationExample)
		}
		total += n * float64(units[i].length.Milliseconds())
		if last, rest = i, tail; rest == "" {
			return fromMilliseconds(total)
		}
	}
}

// cutTerm splits "1 h, 30 min" into "1", "h" and "30 min".
func cutTerm(text string) (number, name, rest string) {
	rest = strings.TrimLeft(text, "0123456789.")
	number = text[:len(text)-len(rest)]
	text = strings.TrimSpace(rest)
	rest = strings.TrimLeftFunc(text, unicode.IsLetter)
	name = text[:len(text)-len(rest)]
	for _, joint := range []string{",", "and"} {
		rest = strings.TrimPrefix(strings.TrimSpace(rest), joint)
	}
	return number, name, strings.TrimSpace(rest)
}

// missingUnit guesses what a last, bare number means. After a unit it is the next
// one down, as in "1h30". Alone it is minutes, unless it is a round number of them
// in the seconds or milliseconds that other tools count in.
func missingUnit(total, n float64, last int) error {
	guess := time.Minute
	switch {
	case last >= 0:
		guess = units[min(last+1, len(units)-1)].length
	case n >= 30_000 && math.Mod(n, 10_000) == 0:
		guess = time.Millisecond
	case n >= 300 && math.Mod(n, 300) == 0:
		guess = time.Second
	}
	d, err := fromMilliseconds(total + n*float64(guess.Milliseconds()))
	if err != nil {
		return fault.New("no unit").Try(durationExample)
	}
	return fault.New("no unit").Try("write %q", FormatDuration(d))
}

func fromMilliseconds(ms float64) (time.Duration, error) {
	switch ms = math.Round(ms); {
	case ms == 0:
		return 0, fault.New("must be above zero").Try(durationExample)
	case ms > float64(maxDuration.Milliseconds()):
		return 0, fault.New("longer than ten years").Try(durationExample)
	}
	return time.Duration(ms) * time.Millisecond, nil
}

// FormatDuration writes d as a setting, such as "30m", "1h30m" or "2d", to the
// millisecond.
func FormatDuration(d time.Duration) string {
	if d.Abs() < time.Millisecond {
		return "0s"
	}
	var text strings.Builder
	if d < 0 {
		text.WriteByte('-')
	}
	d = d.Abs()
	for _, u := range units[1:] { // "10d" reads better than "1w3d"
		if d >= u.length {
			fmt.Fprintf(&text, "%d%s", d/u.length, u.names[0])
			d %= u.length
		}
	}
	return text.String()
}

// AbbreviateDuration writes d roughly, in at most four characters, for a table.
// A sentence uses tick.Span.
func AbbreviateDuration(d time.Duration) string {
	switch {
	case d < time.Second:
		return "now"
	case d < 100*time.Second:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 100*time.Minute:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d.Round(time.Hour)/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}

package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

const (
	day           = 24 * time.Hour
	minutesPerDay = 24 * 60

	hoursExample = `write two times, such as "08:00-23:00"`
)

// Hours are the parts of each day in which beats may be sent. The zero value is
// always open.
type Hours struct {
	windows []window // in the order written
}

// A window runs from the opening minute up to but not including the closing one,
// and may cross midnight. The zero value is the whole day.
type window struct {
	open, close int // minutes after midnight
}

// ParseHours reads hours such as "08:00-23:00", "8-12, 14-18", "10pm to 6am" or
// "always".
func ParseHours(text string) (h Hours, err error) {
	text = strings.Join(strings.Fields(strings.ToLower(text)), "")
	if text == "always" {
		return Hours{}, nil
	}
	for _, dash := range []string{"to", "–", "—", "−", "~"} {
		text = strings.ReplaceAll(text, dash, "-")
	}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		w, err := parseWindow(part)
		if err != nil {
			return Hours{}, err
		}
		h.windows = append(h.windows, w)
	}
	if slices.ContainsFunc(h.windows, window.always) {
		return Hours{}, nil
	}
	return h, nil
}

func parseWindow(text string) (window, error) {
	from, to, ok := strings.Cut(text, "-")
	if !ok || strings.Contains(to, "-") {
		return window{}, fault.New("not one range of times").Try(hoursExample)
	}
	open, err := parseClock(from)
	if err != nil {
		return window{}, err
	}
	end, err := parseClock(to)
	if err != nil {
		return window{}, err
	}

	h := window{wrapDay(open.minute), wrapDay(end.minute)}
	switch {
	case open.minute == 0 && end.minute == minutesPerDay:
		return window{}, nil
	case end.maybePM && open.minute < 13*60 && end.minute <= open.minute: // "9-5"
		return window{}, ambiguous(h, window{h.open, wrapDay(h.close + 12*60)})
	case open.maybePM && strings.HasSuffix(to, "pm") && open.minute+12*60 < end.minute: // "1-5pm"
		return window{}, ambiguous(h, window{h.open + 12*60, h.close})
	case h.always():
		return window{}, fault.New("opens and closes at the same time").Try("for the whole day, leave the hours out")
	}
	return h, nil
}

func ambiguous(literal, likely window) error {
	fix := fmt.Sprintf("write %q", likely)
	if !literal.always() {
		fix += fmt.Sprintf(" or %q", literal)
	}
	return fault.New("could mean morning or afternoon").Try("%s", fix)
}

// A timeOfDay is a time of day as someone wrote it.
type timeOfDay struct {
	minute  int  // after midnight; 24:00 is allowed
	maybePM bool // written like "5" or "5:30", which may be meant as 17:30
}

func parseClock(text string) (timeOfDay, error) {
	digits, pm := strings.CutSuffix(text, "pm")
	digits, am := strings.CutSuffix(digits, "am")
	hourText, minuteText, found := strings.Cut(strings.ReplaceAll(digits, ".", ":"), ":")
	switch {
	case found:
		minuteText = strings.TrimSuffix(minuteText, ":00")
	case len(digits) == 4:
		hourText, minuteText = digits[:2], digits[2:]
	default:
		minuteText = "00"
	}

	hour, hourOK := parseNumber(hourText)
	minute, minuteOK := parseNumber(minuteText)
	if am || pm {
		hourOK = hourOK && am != pm && 1 <= hour && hour <= 12
		hour %= 12
	}
	if pm {
		hour += 12
	}
	if !hourOK || !minuteOK || len(minuteText) != 2 || minute > 59 || hour*60+minute > minutesPerDay {
		return timeOfDay{}, fault.New("%q is not a time of day", text).Try(hoursExample)
	}
	return timeOfDay{
		minute:  hour*60 + minute,
		maybePM: !am && !pm && len(hourText) == 1 && hour > 0,
	}, nil
}

func (w window) String() string {
	return fmt.Sprintf("%02d:%02d-%02d:%02d", w.open/60, w.open%60, w.close/60, w.close%60)
}

func (w window) always() bool { return w.open == w.close }

// String returns the hours in a form that [ParseHours] reads.
func (h Hours) String() string {
	var parts []string
	for _, w := range h.windows {
		parts = append(parts, w.String())
	}
	return cmp.Or(strings.Join(parts, ", "), "always")
}

func (h Hours) always() bool { return h.windows == nil }

// first returns the minute at which the first window opens.
func (h Hours) first() int {
	if h.always() {
		return 0
	}
	return h.windows[0].open
}

func (h Hours) contain(minute int) bool {
	return h.always() || slices.ContainsFunc(h.windows, func(w window) bool { return wrapDay(minute-w.open) < wrapDay(w.close-w.open) })
}

// filter removes from times the minutes of the day that are outside the hours.
func (h Hours) filter(times []int) []int {
	return slices.DeleteFunc(times, func(t int) bool { return !h.contain(t) })
}

// opening returns the wall time at which the hours next open, given one outside them.
func (h Hours) opening(wall time.Time) time.Time {
	wait := minutesPerDay
	for _, w := range h.windows {
		wait = min(wait, wrapDay(w.open-minuteOfDay(wall)))
	}
	return wall.Truncate(time.Minute).Add(time.Duration(wait) * time.Minute)
}

func minuteOfDay(t time.Time) int {
	hour, minute, _ := t.Clock()
	return hour*60 + minute
}

// wrapDay brings a count of minutes within one day.
func wrapDay(minutes int) int { return (minutes%minutesPerDay + minutesPerDay) % minutesPerDay }

package schedule

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// A field describes one of the five fields of a cron expression.
type field struct {
	name      string
	low, high int
	unit      string // of a duration; set for the fields of the time of day
	names     string // of the values, from low upwards
	wraps     bool   // high+1 is another way to write low
}

var cronFields = [...]field{
	{name: "minute", high: 59, unit: "m"},
	{name: "hour", high: 23, unit: "h"},
	{name: "day of the month", low: 1, high: 31},
	{name: "month", low: 1, high: 12, names: "january february march april may june july august september october november december"},
	{name: "weekday", high: 6, names: "sunday monday tuesday wednesday thursday friday saturday", wraps: true},
}

func (f field) size() int { return f.high - f.low + 1 }

// wrap writes a value, which may be past the end of the field, as one inside it.
func (f field) wrap(n int) string { return strconv.Itoa(f.low + (n-f.low)%f.size()) }

// rewrite puts a field in the library's syntax, which lacks three things that
// other crons allow: weekday 7, whole names, and ranges that wrap, such as "sat-sun".
func (f field) rewrite(text string) (_ string, err error) {
	if text == "?" || text == "*/1" {
		return "*", nil
	}
	items := strings.Split(text, ",")
	for i, item := range items {
		if items[i], err = f.rewriteItem(item); err != nil {
			return "", err
		}
	}
	if text = strings.Join(items, ","); len(items) > 1 {
		// A star in a list of days would make the library require both day fields to match.
		text = strings.ReplaceAll(text, "*", fmt.Sprintf("%d-%d", f.low, f.high))
	}
	return text, nil
}

// rewriteItem rewrites "*", "N" or "N-M", each with an optional "/STEP". It
// checks each value, because the library skips an empty one and reads "*-5" as "*".
func (f field) rewriteItem(item string) (string, error) {
	span, _, _ := strings.Cut(item, "/")
	from, to, ranged := strings.Cut(span, "-")
	first, fromErr := f.number(from)
	last, toErr := f.number(to)
	step, stepErr := f.step(item)
	switch err := cmp.Or(fromErr, toErr, stepErr); {
	case span == "*":
		return item, stepErr
	case !ranged:
		return f.wrap(first) + item[len(span):], cmp.Or(fromErr, stepErr)
	case err != nil, first <= last && last <= f.high:
		return fmt.Sprintf("%d-%d/%d", first, last, step), err
	case last < first:
		last += f.size()
	}
	var wrapped []string
	for n := first; n <= last; n += step {
		wrapped = append(wrapped, f.wrap(n))
	}
	return strings.Join(wrapped, ","), nil
}

// number returns the value that digits or a name stand for.
func (f field) number(text string) (int, error) {
	n, ok := parseNumber(text)
	if ok && f.low <= n && (n <= f.high || f.wraps && n == f.high+1) {
		return n, nil
	}
	for i, name := range strings.Fields(f.names) {
		if len(text) >= 3 && strings.HasPrefix(name, text) {
			return f.low + i, nil
		}
	}
	fix := fmt.Sprintf("write a number from %d to %d", f.low, f.high)
	if f.names != "" {
		fix += fmt.Sprintf(", or a name such as %q", f.names[:3])
	}
	return 0, fault.New("%q is not a valid %s", text, f.name).Try("%s", fix)
}

// step returns an item's step. It refuses one that reads as a cadence and is not:
// cron counts afresh each hour, so "*/45" fires at :00 and :45, and "*/90" hourly.
func (f field) step(item string) (int, error) {
	span, text, stepped := strings.Cut(item, "/")
	if !stepped {
		return 1, nil
	}
	step, ok := parseNumber(text)
	if !ok || step == 0 {
		return 0, fault.New("%q is not a valid step", text).Try(`write a number above 0 after the "/"`)
	}
	uneven := span == "*" && f.unit != "" && f.size()/2 < step && step < f.size()
	if step <= f.size() && !uneven {
		return step, nil
	}
	cause := fmt.Sprintf("a step of %d does not give even gaps, because the %s starts again after %d", step, f.name, f.high)
	if f.unit == "" {
		return 0, fault.New("%s", cause).Try(`write a cadence instead, such as every = "45d"`)
	}
	return 0, fault.New("%s", cause).Try(`write every = "%d%s" instead`, step, f.unit)
}

// format writes set in the shortest of the forms that any cron reads.
func (f field) format(set bitSet) string {
	for step := 1; step <= f.size()/2; step++ {
		var stepped bitSet
		for n := f.low; n <= f.high; n += step {
			stepped |= 1 << n
		}
		switch {
		case set == stepped && step == 1:
			return "*"
		case set == stepped:
			return "*/" + strconv.Itoa(step)
		}
	}
	return f.list(set)
}

// list writes set as numbers and ranges.
func (f field) list(set bitSet) string {
	var items []string
	for n := f.low; n <= f.high; n++ {
		if !set.has(n) {
			continue
		}
		item := strconv.Itoa(n)
		if set.has(n + 1) {
			for set.has(n + 1) {
				n++
			}
			item += "-" + strconv.Itoa(n)
		}
		items = append(items, item)
	}
	return strings.Join(items, ",")
}

// parseNumber reads a small number that is all digits.
func parseNumber(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 16)
	return int(n), err == nil
}

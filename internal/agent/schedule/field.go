package schedule

import (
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

func cronFields() [5]field {
	return [...]field{
		{name: "minute", high: 59, unit: "m"},
		{name: "hour", high: 23, unit: "h"},
		{name: "day of the month", low: 1, high: 31},
		{name: "month", low: 1, high: 12, names: "january february march april may june july august september october november december"},
		{name: "weekday", high: 6, names: "sunday monday tuesday wednesday thursday friday saturday", wraps: true},
	}
}

func (f field) size() int { return f.high - f.low + 1 }

// normalize checks a field and rewrites it as "*", "*/N" or a list of numbers
// and ranges. On the way it takes in what other crons allow and the library
// does not: weekday 7, whole names, and ranges that wrap, such as "sat-sun".
func (f field) normalize(text string) (string, error) {
	if text == "*" || text == "?" || text == "*/1" {
		return "*", nil
	}
	var set bitSet
	for item := range strings.SplitSeq(text, ",") {
		values, err := f.parseItem(item)
		if err != nil {
			return "", err
		}
		set |= values
	}
	if step, ok := strings.CutPrefix(text, "*/"); ok && !strings.Contains(step, ",") {
		return text, nil
	}
	return f.list(set), nil
}

// parseItem reads "*", "N" or "N-M", each with an optional "/STEP".
func (f field) parseItem(item string) (bitSet, error) {
	span, stepText, stepped := strings.Cut(item, "/")
	first, last := f.low, f.high
	var err error
	if span != "*" {
		from, to, ranged := strings.Cut(span, "-")
		if first, err = f.parseValue(from); err != nil {
			return 0, err
		}
		switch {
		case ranged:
			if last, err = f.parseValue(to); err != nil {
				return 0, err
			}
		case !stepped:
			last = first
		}
	}
	step := 1
	if stepped {
		if step, err = f.parseStep(stepText, span == "*"); err != nil {
			return 0, err
		}
	}

	if last < first {
		last += f.size()
	}
	var set bitSet
	for n := first; n <= last; n += step {
		set |= 1 << (f.low + (n-f.low)%f.size())
	}
	return set, nil
}

func (f field) parseValue(text string) (int, error) {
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

// parseStep refuses the steps that read as a cadence and are not one: cron
// counts afresh each hour, so "*/45" fires at :00 and :45, and "*/90" hourly.
func (f field) parseStep(text string, wholeField bool) (int, error) {
	step, ok := parseNumber(text)
	if !ok || step == 0 {
		return 0, fault.New("%q is not a valid step", text).Try(`write a number above 0 after the "/"`)
	}
	lopsided := wholeField && f.unit != "" && f.size()/2 < step && step < f.size()
	if step <= f.size() && !lopsided {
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

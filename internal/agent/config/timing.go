package config

import (
	"fmt"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/schedule"
)

// timing holds the parts of the schedule of an agent or a job.
type timing struct {
	every time.Duration
	cron  []string
	hours schedule.Hours
	zone  *time.Location
}

func (t timing) schedule(doc *document) (s schedule.Schedule, err error) {
	every, hasEvery := doc.find("every")
	key := "cron"
	switch {
	case t.cron != nil && hasEvery:
		err = newError(fmt.Sprintf("every is set too, on line %d", every.line), "remove one of the two")
	case t.cron != nil:
		s, err = schedule.Crons(t.cron, t.hours, t.zone)
	default:
		key = "every"
		s, err = schedule.Every(t.every, t.hours, t.zone)
	}
	if err != nil {
		return s, doc.errorFor(key, err)
	}
	return s, nil
}

func parseCron(value any) ([]string, error) {
	return parseTexts(value, `write one expression, or a list such as ["0 6 * * *", "30 17 * * fri"]`)
}

func parseHours(value any) (schedule.Hours, error) {
	windows, err := parseTexts(value, `write the windows with commas, such as "08:00-12:00, 14:00-18:00"`)
	if err != nil {
		return schedule.Hours{}, err
	}
	return schedule.ParseHours(strings.Join(windows, ","))
}

// parseTexts reads one line of text, or a list of them.
func parseTexts(value any, example string) ([]string, error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	} else if len(items) == 0 {
		return nil, newError("is an empty list", example)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		var err error
		if texts[i], err = parseText(item); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

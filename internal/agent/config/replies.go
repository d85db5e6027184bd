package config

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/agent/schedule"
)

// Forward says which replies go to the agent's channels.
type Forward string

// The values of the "forward" setting.
const (
	ForwardNever       Forward = "never"
	ForwardUnlessQuiet Forward = "unless-quiet"
	ForwardAlways      Forward = "always"
)

// Speaks reports whether the settings have any reply or report sent to the human.
func (a Agent) Speaks() bool {
	return a.Forward != ForwardNever || a.Report != nil ||
		slices.ContainsFunc(a.Jobs(), func(j Job) bool { return cmp.Or(j.Forward, ForwardNever) != ForwardNever })
}

func parseForward(value any) (Forward, error) {
	if _, ok := value.(bool); ok {
		return "", newError("must be text", `write "unless-quiet", "always" or "never"`)
	}
	return oneOf(ForwardNever, ForwardUnlessQuiet, ForwardAlways)(value)
}

func parseQuiet(value any) ([]string, error) {
	const example = `write a list such as ["HEARTBEAT_OK"]`
	words, err := parseTexts(value, example)
	if slices.ContainsFunc(words, func(word string) bool { return !strings.ContainsFunc(word, unicode.IsLetter) }) {
		return nil, newError("holds an entry with no letter", example)
	}
	return words, err
}

// parseReport returns the schedule of the daily report, or nil for none.
func (b *builder) parseReport(text string) (*schedule.Schedule, error) {
	if text == "" {
		return nil, nil
	}
	daily, err := schedule.Daily(text, b.zone)
	return &daily, err
}

package config

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/agent/schedule"
)

// NewAgentFile returns the text of a new agent's file. With every empty, the
// cadence is left at its default.
func NewAgentFile(harness, dir, every string, deliver []string) string {
	if strings.TrimSpace(dir) != dir {
		dir += "/" // values are trimmed when read
	}
	lines := []string{
		"# Saved changes apply at once. docs/settings.md describes every key.",
		"harness = " + quote(harness),
		"dir = " + quote(dir),
	}
	if len(deliver) > 0 {
		lines = append(lines, "deliver = "+quoteList(deliver))
	}
	if every != "" {
		lines = append(lines, "every = "+quote(every))
	} else {
		lines = append(lines, "# every = "+quote(schedule.FormatDuration(defaultEvery)))
	}
	return strings.Join(lines, "\n") + `

# hours = "08:00-23:00"     # no beats or wakes outside these
# prompt = "HEARTBEAT.md"   # your own text for the beats, from dir
# notify = ["desktop"]      # how alerts reach you; takes URLs too
# revive = true             # resume the agent after a crash
`
}

// quote writes a TOML string in double quotes, like the examples that users
// see. The library's encoder prefers single ones, and Go's escapes are not TOML's.
func quote(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteByte('"')
	return out.String()
}

func quoteList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

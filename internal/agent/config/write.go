package config

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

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

// Set returns text with key set to value, which is a string, a []string, a
// bool or an integer. Every other byte stays as it is, even one that is not
// UTF-8, and a new key goes last. It does not check that the result is valid
// as settings.
func Set(text, key string, value any) (string, error) {
	if !isBareKey(key) {
		return "", fmt.Errorf("cannot set %q: not a plain key", key)
	}
	var literal string
	switch value := value.(type) {
	case string:
		literal = quote(value)
	case []string:
		literal = quoteList(value)
	case bool, int, int64:
		literal = fmt.Sprint(value)
	default:
		return "", fmt.Errorf("cannot set %s to a %T", key, value)
	}

	doc, err := parseDocument("", maskInvalid(text))
	if err != nil {
		return "", err
	}
	if e, ok := doc.find(key); ok {
		return text[:e.start] + literal + text[e.end:], nil
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + key + " = " + literal + "\n", nil
}

// maskInvalid puts "?" for each byte that is not UTF-8, so that text parses and
// its offsets stay the same.
func maskInvalid(text string) string {
	masked := []byte(text)
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(r)) {
			masked[i] = '?'
		}
	}
	return string(masked)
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

package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
)

// syntaxError explains why the document is not TOML. The decoder's own words
// are the last resort: they describe its grammar, and may quote a value.
func (d *document) syntaxError(err error) error {
	lines := strings.Split(d.text, "\n")
	number := d.firstUnreadLine(lines)
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ := decodeErr.Position()
		// A list or text left open is noticed only at the next setting, or at
		// the end. The fault is where it began.
		if row < number || row <= len(lines) && insideList(lines[row-1:]) {
			number = row
		}
	}
	cause, fix := diagnose(strings.Trim(lines[number-1], " \t"))
	if cause == "" {
		cause, fix = "not valid TOML", `write key = "text" or key = ["one", "two"], and start a comment with #`
		if detail := strings.TrimPrefix(err.Error(), "toml: "); !strings.ContainsAny(detail, `"0123456789`) {
			cause += ": " + detail
		}
	}
	return d.errorAt(number, cause, fix)
}

// firstUnreadLine returns the number of the first line that holds something
// after the last entry that was parsed.
func (d *document) firstUnreadLine(lines []string) int {
	read := 0
	if n := len(d.entries); n > 0 {
		read = 1 + strings.Count(d.text[:d.entries[n-1].end], "\n")
	}
	for read < len(lines)-1 && isBlank(lines[read]) {
		read++
	}
	return min(read+1, len(lines))
}

// insideList reports whether the first of lines is an item of a list that has
// an end, rather than the next setting.
func insideList(lines []string) bool {
	key, _, assigns := strings.Cut(lines[0], "=")
	isSetting := assigns && isBareKey(strings.TrimSpace(key))
	return !isSetting && strings.Contains(strings.Join(lines, ""), "]")
}

func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func isBareKey(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isNameRune(r) })
}

// diagnose knows the usual slips on a line that is not TOML. It returns empty
// strings for any other.
func diagnose(line string) (cause, fix string) {
	key, value, assigns := strings.Cut(line, "=")
	value, _, _ = strings.Cut(value, " #")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	beforeColon, _, hasColon := strings.Cut(line, ": ")
	unseen := strings.IndexFunc(line, func(r rune) bool { return !unicode.IsPrint(r) && r != '\t' })

	switch {
	case unseen >= 0:
		return fmt.Sprintf("the line holds an invisible character, %U", []rune(line[unseen:])[0]), "type the line again"
	case strings.HasPrefix(line, "```"):
		return "a Markdown code fence", "remove the lines of backticks"
	case strings.ContainsAny(line, "“”‘’„"):
		return "curly quotes", `use straight ones: "`
	case hasColon && isBareKey(beforeColon):
		return `":" in place of "="`, `write key = "value"`
	case !assigns || !isBareKey(key):
		return "", ""
	case value == "":
		return key + " has no value", "give it one, or remove the line"
	case strings.Contains(value, `\`):
		return key + ": a backslash in double quotes starts an escape", `write \\, or use single quotes`
	case strings.Count(value, `"`)%2 != 0:
		return key + ": a quote is not closed", `put a " at both ends of the text`
	case value[0] == '[':
		return key + ": not a valid list", fmt.Sprintf(`write %s = ["one", "two"]`, key)
	case strings.ContainsAny(value, `"'`):
		return "", ""
	case strings.EqualFold(value, "true") || strings.EqualFold(value, "false"):
		return key + ": true and false are written in lower case", fmt.Sprintf("write %s = %s", key, strings.ToLower(value))
	case fold(key) == "dailytokens":
		return key + ": not a whole number", countExample
	case isAgentKey(key) && fitToShow(key, value):
		return fmt.Sprintf("%s = %s: no quotes", key, value), fmt.Sprintf("write %s = %s", key, quote(value))
	}
	return key + ": no quotes", `put a " at both ends of the text`
}

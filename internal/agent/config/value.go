package config

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/heartbeat/heartbeat/internal/agent/schedule"
)

// maxOpening leaves room in a short beat for the stamp and the rest.
const maxOpening = 200

func parseText(value any) (string, error) {
	text, ok := value.(string)
	if !ok {
		return "", newError("must be text", "write one value, in double quotes")
	}
	text = strings.TrimSpace(text)
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return "", newError("must be one line, with no control characters", `remove the line break or the escape; a plain backslash is \\`)
	}
	return text, nil
}

// fromText returns a parser for text values.
func fromText[T any](parse func(string) (T, error)) func(any) (T, error) {
	return func(value any) (zero T, err error) {
		text, err := parseText(value)
		if err != nil {
			return zero, err
		}
		return parse(text)
	}
}

// oneOf returns a parser that accepts the choices, however they are spelt.
func oneOf[T ~string](choices ...T) func(any) (T, error) {
	return fromText(func(text string) (T, error) {
		names := make([]string, len(choices))
		for i, choice := range choices {
			if names[i] = string(choice); normalize(names[i]) == normalize(text) {
				return choice, nil
			}
		}
		return "", newError("unknown value", suggest(text, names))
	})
}

func parseOpening(text string) (string, error) {
	if utf8.RuneCountInString(text) > maxOpening {
		return "", newError(fmt.Sprintf("longer than %d characters", maxOpening), "move the rest to the prompt file")
	}
	if strings.HasPrefix(text, ">") {
		return "", newError("would make every beat read as a quotation, which does not count", `leave out the ">"`)
	}
	return text, nil
}

func parseDuration(value any) (time.Duration, error) {
	switch value.(type) {
	case int64, float64:
		value = fmt.Sprint(value) // for the error that guesses the unit
	}
	return fromText(schedule.ParseDuration)(value)
}

func parseCount(value any) (int64, error) {
	n, ok := value.(int64)
	switch {
	case !ok:
		return 0, newError("not a whole number", "write digits with no quotes, such as 200_000")
	case n <= 0:
		return 0, newError("must be above zero", "for no limit, remove the line")
	}
	return n, nil
}

func parseLoopLimit(value any) (*int, error) {
	n, ok := value.(int64)
	switch {
	case !ok:
		return nil, newError("not a whole number", "write digits with no quotes, such as 20, or 0 for no limit")
	case n < 0 || n == 1:
		return nil, newError("would make every tool call a loop", "write 2 or more, or 0 for no limit")
	}
	return new(int(min(n, math.MaxInt32))), nil
}

// parseZone also finds a zone written as "america/new york" or "utc". It
// returns nil for the machine's.
func parseZone(name string) (*time.Location, error) {
	if name == "" || strings.EqualFold(name, "local") {
		return nil, nil
	}
	name = strings.ReplaceAll(name, " ", "_")
	for _, spelling := range []string{name, titleCase(name), strings.ToUpper(name)} {
		if loc, err := time.LoadLocation(spelling); err == nil {
			return loc, nil
		}
	}
	return nil, newError("unknown time zone", `write a name such as "Asia/Shanghai" or "UTC"; if it is right, install the tzdata package`)
}

func titleCase(name string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		wasInWord := inWord
		if inWord = unicode.IsLetter(r); wasInWord {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, name)
}

// resolvePath makes path absolute. A relative one starts at base, which is
// absolute or starts with "~".
func resolvePath(base, path string) (string, error) {
	switch first, _, _ := strings.Cut(path, "/"); {
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case first == "$HOME" || first == "${HOME}":
		return "", newError("variables are not expanded", `write "~" for the home folder`)
	case first != "~" && strings.HasPrefix(first, "~"):
		return "", newError(`"~" stands only for your own home folder`, `write "~/" and the rest, or the whole path`)
	case first != "~":
		return resolvePath("", base+"/"+path)
	}
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return "", newError("the home folder is unknown, because HOME is not set to a whole path", "set HOME, or write whole paths for dir and the rest")
	}
	return filepath.Join(home, path[1:]), nil
}

func parseBool(value any) (bool, error) {
	on, ok := value.(bool)
	if !ok {
		return false, newError("must be true or false", "write one of the two, with no quotes")
	}
	return on, nil
}

// listOf takes a single text for a list of one.
func listOf(value any) any {
	if _, single := value.(string); single {
		return []any{value}
	}
	return value
}

func parseList(value any) ([]string, bool) {
	items, ok := value.([]any)
	if !ok {
		return nil, false
	}
	list := make([]string, len(items))
	for i, item := range items {
		if list[i], ok = item.(string); !ok {
			return nil, false
		}
	}
	return list, true
}

// parseCommand reads an argv array; an empty one is no command. Only the
// program's "~" is expanded, since an argument may be meant for another machine.
func parseCommand(value any) ([]string, error) {
	const example = `write the program and each argument in quotes, such as ["my-program", "--port", "80"]`
	if text, ok := value.(string); ok {
		fix := example
		if words := strings.Fields(text); len(words) > 0 && safeToShow("", text) && !strings.ContainsAny(text, `"'|&;<>$\`) {
			fix = "write " + quoteList(words)
		}
		return nil, newError("must be a list, because no shell is there to split it", fix)
	}
	argv, ok := parseList(value)
	switch {
	case !ok:
		return nil, newError("must be a list of text", example)
	case len(argv) == 0:
		return nil, nil
	case strings.TrimSpace(argv[0]) == "":
		return nil, newError("the program's name is empty", example)
	case strings.Contains(strings.Join(argv, ""), "\x00"):
		return nil, newError("holds a NUL character, which no program can be given", "remove it")
	case strings.HasPrefix(argv[0], "~/"):
		var err error
		argv[0], err = resolvePath("~", argv[0])
		return argv, err
	}
	return argv, nil
}

func parseRevive(value any) (Revive, error) {
	if on, ok := value.(bool); ok {
		return Revive{On: on}, nil
	}
	if _, ok := value.([]any); !ok {
		return Revive{}, newError("must be true, false or a list", `write true with no quotes, or a command such as ["my-program", "--resume"]`)
	}
	argv, err := parseCommand(value)
	return Revive{On: argv != nil, Command: argv}, err
}

package config

import (
	"fmt"
	"slices"
	"time"
)

const (
	defaultBudget = 8800
	// A briefing needs this much to say what it dropped.
	minBudget, maxBudget = 500, 1_000_000

	// A prompt waits for the commands, and the whole hook has only a few seconds.
	defaultRoomTimeout, maxRoomTimeout = time.Second, 2 * time.Second

	maxExtras = 8
)

// Briefing holds the settings of the briefing from an agent's room.
type Briefing struct {
	Budget   int64 // in characters
	When     BriefWhen
	Files    []string // absolute paths
	Commands [][]string
	Timeout  time.Duration // for the commands
}

// BriefWhen says which turns get a briefing.
type BriefWhen string

// The values of the "room_brief" setting.
const (
	BriefChanged BriefWhen = "changed" // those for which it is new
	BriefAlways  BriefWhen = "always"
)

func parseBudget(value any) (int64, error) {
	n, ok := value.(int64)
	if !ok || n < minBudget || n > maxBudget {
		return 0, newError(fmt.Sprintf("must be a whole number from %d to %d", minBudget, maxBudget), "write a count of characters with no quotes, such as 4000")
	}
	return n, nil
}

func parseRoomTimeout(value any) (time.Duration, error) {
	limit, err := parseDuration(value)
	if err == nil && limit > maxRoomTimeout {
		return 0, newError(fmt.Sprintf("longer than %s, and every prompt would wait for it", maxRoomTimeout), "have a slow command write a file, and name that in room_files")
	}
	return limit, err
}

func (b *builder) parseFiles(value any) ([]string, error) {
	return parseExtras(value, `write paths in quotes, such as ["NOTES.md"]`, fromText(func(path string) (string, error) {
		if path == "" {
			return "", newError("holds an empty path", "remove it")
		}
		return b.parsePath(path)
	}))
}

// parseCommands also takes one command that is not in a list of its own.
func parseCommands(value any) ([][]string, error) {
	if argv, ok := parseList(value); ok && len(argv) > 0 {
		value = []any{value}
	}
	all, err := parseExtras(value, `write each command as a list, such as [["my-search", "--top", "3"]]`, parseCommand)
	return slices.DeleteFunc(all, func(argv []string) bool { return argv == nil }), err
}

func parseExtras[T any](value any, example string, parse func(any) (T, error)) (parsed []T, err error) {
	items, ok := value.([]any)
	switch {
	case !ok:
		return nil, newError("must be a list", example)
	case len(items) > maxExtras:
		return nil, newError(fmt.Sprintf("has more than %d entries", maxExtras), "join some of them")
	}
	for _, item := range items {
		one, err := parse(item)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, one)
	}
	return parsed, nil
}

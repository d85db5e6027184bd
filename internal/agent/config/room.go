package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	defaultBudget = 8800
	// A briefing needs this much to say what it dropped.
	minBudget, maxBudget = 500, 1_000_000

	// A prompt waits for the commands, and the whole hook has only a few seconds.
	defaultRoomTimeout, maxRoomTimeout = time.Second, 2 * time.Second

	maxExtras = 8

	defaultBatonAt = 85
)

// Briefing holds the settings of the briefing from an agent's room.
type Briefing struct {
	Budget   int64 // in characters
	When     BriefWhen
	Files    []RoomFile
	Commands [][]string
	Timeout  time.Duration // for the commands
	// Pages has the files that the user has named for pages, from the room.
	Pages  map[string]string
	Checks []RoomCheck
	// BatonAt is how full the context is when the baton is asked for, in percent.
	BatonAt int64
}

// A RoomFile is a section of the user's own.
type RoomFile struct {
	Path string // absolute
	// KeepEnd is set if a cut takes from the start.
	KeepEnd bool
}

// Paths returns those of the files.
func (b Briefing) Paths() (paths []string) {
	for _, f := range b.Files {
		paths = append(paths, f.Path)
	}
	return paths
}

// A RoomCheck is a question that the agent may be asked about its last turns.
type RoomCheck string

// The values in the "room_checks" setting.
const (
	CheckClaims     RoomCheck = "claims"     // it claimed to know, and called no tool
	CheckCheckpoint RoomCheck = "checkpoint" // it has taken no note for long
)

// RoomPages returns the keys of "room_pages", and those of them whose file may be JSON.
func RoomPages() (all, lists []string) {
	lists = []string{"todo", "remember", "owed", "awaiting"}
	return append([]string{"now", "diary", "baton", "decisions", "identity", "lessons", "scars", "wins", "people", "instincts"}, lists...), lists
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

func parseBatonAt(value any) (int64, error) {
	n, ok := value.(int64)
	if !ok || n < 1 || n > 100 {
		return 0, newError("must be a whole number from 1 to 100", "write a percentage with no sign or quotes, such as 70")
	}
	return n, nil
}

func parseChecks(value any) ([]RoomCheck, error) {
	return parseExtras(listOf(value), `write ["claims", "checkpoint"], or one of the two`, oneOf(CheckClaims, CheckCheckpoint))
}

func parsePages(value any) (map[string]string, error) {
	table, ok := value.(map[string]any)
	if !ok {
		return nil, newError("must be a table", `write it on one line, as in { remember = "FACTS.md" }`)
	}
	pages := map[string]string{}
	all, lists := RoomPages()
	for _, key := range slices.Sorted(maps.Keys(table)) {
		page, err := oneOf(all...)(key)
		if err != nil {
			return nil, newError(fmt.Sprintf("there is no page %.40q", key), suggest(key, all))
		}
		path, err := parseText(table[key])
		if err == nil && strings.HasPrefix(path, "~") {
			path, err = resolvePath("~", path)
		}
		switch {
		case err != nil:
			return nil, err
		case path == "":
			return nil, newError("holds an empty path", "remove it")
		case strings.EqualFold(filepath.Ext(path), ".json") && !slices.Contains(lists, page):
			return nil, newError(page+" cannot be JSON, which is only for "+strings.Join(lists, ", "), "name a Markdown file")
		case slices.Contains(slices.Collect(maps.Values(pages)), path):
			return nil, newError("gives one file to two pages", "give each page a file of its own")
		}
		pages[page] = path
	}
	return pages, nil
}

// parseFiles takes a path, or a table with a path and the end to keep.
func (b *builder) parseFiles(value any) ([]RoomFile, error) {
	const example = `write paths in quotes, such as ["NOTES.md", { path = "LOG.md", keep = "end" }]`
	return parseExtras(value, example, func(item any) (f RoomFile, err error) {
		if table, ok := item.(map[string]any); ok {
			keep, err := oneOf("start", "end")(table["keep"])
			if item, f.KeepEnd = table["path"], keep == "end"; err != nil || item == nil || len(table) != 2 {
				return f, newError(`a table must have just a path, and keep = "start" or "end"`, example)
			}
		}
		if f.Path, err = fromText(b.parsePath)(item); err == nil && f.Path == "" {
			err = newError("holds an empty path", "remove it")
		}
		return f, err
	})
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

package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
	"github.com/heartbeat/heartbeat/tick"
)

// A flag is one that shapes a conversation for as long as its process lives.
type flag struct {
	launch.Flag
	limits  bool // it can take permissions away, so a revival must not lose it
	private bool // it is never repeated
}

// knownFlags leaves out the permission mode, which changes as the conversation goes on.
// The first spelling of a flag that limits is stored in leases, and must not change.
func knownFlags() []flag {
	none, one, many := launch.Switch, launch.Single, launch.List
	return []flag{
		{Flag: many("--disallowed-tools", "--disallowedTools"), limits: true},
		{Flag: many("--tools"), limits: true},
		{Flag: one("--settings"), limits: true},
		{Flag: one("--setting-sources"), limits: true},
		{Flag: none("--strict-mcp-config"), limits: true},
		{Flag: none("--restricted"), limits: true},
		{Flag: one("--agent"), limits: true},
		// The program that feeds a session can hold it to rules that no flag shows.
		{Flag: one(inputFlag), limits: true, private: true},

		{Flag: many("--allowed-tools", "--allowedTools")},
		{Flag: many("--add-dir")},
		{Flag: many("--mcp-config")},
		{Flag: many("--betas")},
		{Flag: one("--plugin-dir")},
		{Flag: one("--model")},
		{Flag: one("--fallback-model")},
		{Flag: one("--effort")},
		{Flag: one("--autocompact")},
		{Flag: one("--system-prompt-file")},
		{Flag: one("--append-system-prompt-file")},
		{Flag: one("--system-prompt-snapshot")},
		{Flag: none("--exclude-dynamic-system-prompt-sections")},
		{Flag: none("--allow-dangerously-skip-permissions")},
		{Flag: none("--disable-slash-commands")},
		{Flag: none("--brief")},
		{Flag: none("--chrome")},
		{Flag: none("--no-chrome")},

		// These are listed so that their text is never taken for a flag.
		{Flag: one("--system-prompt"), private: true},
		{Flag: one("--append-system-prompt"), private: true},
		{Flag: one("--agents"), private: true},
		{Flag: one("--name", "-n"), private: true},
	}
}

const inputFlag = "--input-format"

// restrictingFlags returns the names of the flags in args that can take permissions away.
func restrictingFlags(args launch.Args) []string {
	var spellings [][]string
	for _, f := range knownFlags() {
		if f.limits {
			spellings = append(spellings, f.Spellings)
		}
	}
	return args.Among(spellings)
}

// repeatable returns the part of args that may be stored and given again, with one
// word for each value. A flag that limits is kept whole or not at all, so that its
// name in the result proves that nothing of it is lost.
func repeatable(args launch.Args) launch.Args {
	known := knownFlags()
	var syntax []launch.Flag
	for _, f := range known {
		syntax = append(syntax, f.Flag)
	}
	given := args.Parse(syntax)
	if given["--agents"] != nil {
		delete(given, "--agent") // without its definition, the name may mean another agent
	}

	kept := launch.Args{}
	for _, f := range known {
		values := given[f.Name()]
		if f.private || f.limits && slices.ContainsFunc(values, isPrivate) {
			continue
		}
		for _, value := range slices.DeleteFunc(values, isPrivate) {
			kept = append(kept, f.With(value))
		}
	}
	return kept
}

// isPrivate reports whether a value may hold a secret, or names a pipe that only its
// own process could read.
func isPrivate(value string) bool {
	return isInline(value) || strings.HasPrefix(value, "/dev/") || strings.HasPrefix(value, "/proc/") ||
		strings.Contains(redact.Output(value, ""), redact.Mask)
}

func isInline(value string) bool { return strings.HasPrefix(strings.TrimSpace(value), "{") }

// flagAddress returns the part of an address that describes a command line.
func flagAddress(args launch.Args) tick.Address {
	a := tick.Address{keyLimits: strings.Join(restrictingFlags(args), " ")}
	if kept := repeatable(args); len(kept) > 0 {
		list, _ := json.Marshal(kept) // strings always encode
		a[keyFlags] = string(list)
	}
	return a
}

// recordedFlags returns the flags in an address. If they cannot be read there are
// none, and the names under keyLimits then refuse the revival.
func recordedFlags(a tick.Address) (args launch.Args) {
	if json.Unmarshal([]byte(a[keyFlags]), &args) != nil {
		return nil
	}
	return args
}

package hookfile

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/tick"
)

// What can be wrong with the wiring, beside a missing program.
const (
	Missing  tick.Reason = "hooks-missing"
	Disabled tick.Reason = "hooks-disabled"
)

// Check reports which of the wanted hooks the file lacks, whatever program they
// name, and whether the program that the file names is still there.
func (f File) Check(wanted []Hook) []tick.Problem {
	found, err := f.Find()
	if err != nil {
		return []tick.Problem{Unreadable(err)}
	}
	var problems []tick.Problem
	report := func(reason tick.Reason, cause string) {
		problems = append(problems, tick.Problem{Reason: reason, Detail: cause + "; run `heartbeat add " + f.Agent + "`"})
	}
	missing := slices.DeleteFunc(slices.Clone(wanted), func(want Hook) bool {
		return slices.ContainsFunc(found, func(h Hook) bool {
			return h.Event == want.Event && h.Matcher == want.Matcher && slices.Equal(h.Argv[1:], want.Argv[1:])
		})
	})
	if len(missing) > 0 {
		report(Missing, fmt.Sprintf("%s lacks the hooks for %s", f.Path, Events(missing)))
	}
	for _, h := range slices.CompactFunc(found, func(a, b Hook) bool { return a.Argv[0] == b.Argv[0] }) {
		if _, err := exec.LookPath(h.Argv[0]); err != nil {
			report(tick.NoProgram, fmt.Sprintf("the hooks in %s run %s, which is gone or not executable", f.Path, h.Argv[0]))
			break
		}
	}
	return problems
}

// Unreadable is the problem of a settings file that the harness cannot load.
func Unreadable(err error) tick.Problem {
	return tick.Problem{Reason: tick.Unreadable, Detail: fmt.Sprintf("%v; fix that file, or its hooks will not run", err)}
}

// Events lists the events of hooks, for a sentence.
func Events(hooks []Hook) string {
	names := make([]string, len(hooks))
	for i, h := range hooks {
		names[i] = h.Event
	}
	return strings.Join(slices.Compact(names), ", ")
}

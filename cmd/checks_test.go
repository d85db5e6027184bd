package cmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// A check reports what it saw, and whether that was as its arguments say.
type check func(s story, args []string) (seen string, holds bool)

// checks are the words that can be negated, or follow "eventually":
//
//	agent NAME FIELD=PATTERN...   in status, each field matches as a whole
//	daemon NAME STATE             in status, the daemon has this state
//	ended FILE                    the process whose id is in the file has ended
//	holds [N] PATTERN FILE        at least N matches in the file, or in the output of @LABEL
//	logged [N] PATTERN            at least N matches in the journal, as "AGENT EVENT REASON: DETAIL"
func checks() map[string]check {
	return map[string]check{"agent": story.agent, "daemon": story.daemon, "ended": story.ended, "holds": story.holds, "logged": story.logged}
}

func (s story) eventually(args []string) {
	check, seen, holds := checks()[args[0]], "", false
	defer func() {
		if !holds {
			s.Logf("last found:\n%s", seen)
		}
	}()
	rig.Eventually(s.box.TB(), strings.Join(args, " "), func() bool {
		seen, holds = check(s, args[1:])
		return holds
	})
}

// ask returns the standard output of the watchdog, whatever its exit status.
func (s story) ask(args ...string) []byte {
	output, _ := s.command("watchdog", args...).Output()
	return output
}

func (s story) agent(args []string) (string, bool) {
	output := s.ask("status", "--json")
	var status struct{ Agents []map[string]any }
	s.Check(json.Unmarshal(output, &status))
	return string(output), slices.ContainsFunc(status.Agents, func(agent map[string]any) bool {
		return agent["name"] == args[0] && !slices.ContainsFunc(args[1:], func(want string) bool {
			path, pattern, _ := strings.Cut(want, "=")
			return !matches(agent, strings.Split(path, "."), regexp.MustCompile("^(?:"+pattern+")$"))
		})
	})
}

// matches follows a path such as "strays.reason". Of a list, any element will do.
func matches(value any, path []string, pattern *regexp.Regexp) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(element any) bool { return matches(element, path, pattern) })
	case map[string]any:
		if len(path) == 0 {
			return false
		}
		field, ok := value[path[0]]
		return ok && matches(field, path[1:], pattern)
	case nil:
		return pattern.MatchString("null")
	case float64:
		return pattern.MatchString(strconv.FormatFloat(value, 'f', -1, 64))
	default:
		return pattern.MatchString(fmt.Sprint(value))
	}
}

func (s story) daemon(args []string) (string, bool) {
	output := s.ask("status", "--json")
	var status struct{ Daemons map[string]rig.DaemonStatus }
	s.Check(json.Unmarshal(output, &status))
	return string(output), status.Daemons[args[0]].State == args[1]
}

func (s story) ended(args []string) (string, bool) {
	pid, err := strconv.Atoi(strings.TrimSpace(s.ReadFile(args[0])))
	s.Check(err)
	info, err := proc.Lookup(pid)
	return fmt.Sprint(info), errors.Is(err, proc.ErrGone)
}

func (s story) holds(args []string) (string, bool) {
	args, source := args[:len(args)-1], args[len(args)-1]
	if label, ok := strings.CutPrefix(source, "@"); ok {
		return s.count(args, s.processes[label].Output())
	}
	text, _ := os.ReadFile(s.MkAbs(source)) // it may be yet to come
	return s.count(args, string(text))
}

func (s story) logged(args []string) (string, bool) {
	var text strings.Builder
	for line := range strings.Lines(string(s.ask("log", "--json"))) {
		var e struct{ Agent, Event, Reason, Detail string }
		s.Check(json.Unmarshal([]byte(line), &e))
		fmt.Fprintf(&text, "%s: %s\n", strings.TrimSpace(e.Agent+" "+e.Event+" "+e.Reason), e.Detail)
	}
	return s.count(args, text.String())
}

// count takes "[N] PATTERN".
func (s story) count(args []string, text string) (string, bool) {
	least := 1
	if len(args) > 1 {
		var err error
		least, err = strconv.Atoi(args[0])
		s.Check(err)
	}
	return text, len(regexp.MustCompile("(?m)"+args[len(args)-1]).FindAllString(text, least)) == least
}

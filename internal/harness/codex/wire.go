package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/tick"
)

// hooksUntrusted is the problem of hooks that the user has not yet approved in Codex.
const hooksUntrusted tick.Reason = "hooks-untrusted"

const hooksPath = ".codex/hooks.json"

func events() []string { return []string{onStart, onPrompt, onStop, onInterrupt, onCompact, onEnd} }

func hookFile(site harness.Site) hookfile.File {
	return hookfile.File{
		Path: filepath.Join(site.Dir, hooksPath), Shell: true,
		Agent: site.Agent, Home: site.Home, Memo: filepath.Join(site.State, "wiring.json"),
	}
}

// hookSeconds is the longest that a hook which hangs can delay Codex.
func hookSeconds(event string) int {
	if event == onInterrupt || event == onEnd {
		return 3 // Codex allows these no more, and warns at each start if asked
	}
	return 10
}

func hooks(site harness.Site, program string) (all []hookfile.Hook) {
	for _, event := range events() {
		all = append(all, hookfile.Hook{
			Event: event, Argv: append([]string{program}, site.HookArgs(name)...),
			Options: map[string]any{"timeout": hookSeconds(event)},
		})
	}
	return all
}

// Wire implements [harness.Host].
func (h Harness) Wire(site harness.Site, program string) ([]string, error) {
	if _, err := os.Stat(site.Dir); err != nil {
		return nil, fmt.Errorf("the agent's folder: %w", err)
	}
	file, wanted := hookFile(site), hooks(site, program)
	if err := file.Add(wanted); err != nil {
		return nil, err
	}
	notes := []string{fmt.Sprintf("Wired hooks for %s into %s.", hookfile.Events(wanted), file.Path)}
	return append(notes, hookfile.Obstacles(h.Check(site))...), nil
}

// Unwire implements [harness.Host]. The user's trust is theirs, and stays.
func (Harness) Unwire(site harness.Site) error {
	if err := hookFile(site).Remove(); err != nil {
		return err
	}
	return os.RemoveAll(notes(site))
}

// Check implements [harness.Host].
func (Harness) Check(site harness.Site) (problems []tick.Problem) {
	report := func(reason tick.Reason, format string, args ...any) []tick.Problem {
		return append(problems, tick.Problem{Reason: reason, Detail: fmt.Sprintf(format, args...)})
	}
	file := hookFile(site)
	found, err := file.Find()
	if err != nil {
		return []tick.Problem{hookfile.Unreadable(err)}
	}
	if plain, _ := hookfile.Decode(file.Path, new(any)); !plain && len(found) > 0 {
		return report(tick.Unreadable, "%s has a comment or a trailing comma, so Codex ignores it; make it plain JSON", file.Path)
	}
	problems = file.Check(hooks(site, ""))

	h := homeOf(nil)
	s, err := h.settings()
	if err != nil {
		return report(tick.Unreadable, "%s: %v; mend that file", h.configFile(), err)
	}
	if on := s.Features.Hooks; on != nil && !*on {
		return report(hookfile.Disabled, "%s turns the hooks feature off, so no beat can be recorded; remove that setting", h.configFile())
	}
	reviews := s.reviews(site)
	if slices.ContainsFunc(reviews, func(r review) bool { return !r.trusted() }) {
		problems = report(hooksUntrusted, "Codex runs a new or changed hook only once you trust it; %s", giveTrust)
	}
	if i := slices.IndexFunc(reviews, review.disabled); i >= 0 {
		problems = report(hookfile.Disabled, "the hook for %s is switched off; type /hooks in Codex and switch it on", reviews[i].event)
	}
	return problems
}

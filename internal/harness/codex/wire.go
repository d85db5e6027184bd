package codex

import (
	"path/filepath"
	"slices"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/cmdhook"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/tick"
)

// hooksUntrusted is the problem of hooks that the user has not yet approved in Codex.
const hooksUntrusted tick.Reason = "hooks-untrusted"

const hooksPath = ".codex/hooks.json"

func events() []string { return []string{onStart, onPrompt, onStop, onInterrupt, onCompact, onEnd} }

func hookFile(site harness.Site) hookfile.File {
	return cmdhook.File(site, filepath.Join(site.Dir, hooksPath), true)
}

// hookSeconds is the longest that a hook which hangs can delay Codex.
func hookSeconds(event string) int {
	if event == onInterrupt || event == onEnd {
		return 3 // Codex allows no more for these, and warns at each start about a higher limit
	}
	return 10
}

func hooks(site harness.Site, program string) (all []hookfile.Hook) {
	for _, event := range events() {
		all = append(all, hookfile.Hook{
			Event: event, Argv: append([]string{program}, site.HookArgs(name)...),
			Options: hookfile.Options{Timeout: hookSeconds(event)},
		})
	}
	return all
}

// Wire implements [harness.Wirer].
func (h Harness) Wire(site harness.Site, program string) ([]string, error) {
	return cmdhook.Wire(h, site, hookFile(site), hooks(site, program))
}

// Unwire implements [harness.Wirer]. It leaves the user's trust settings alone.
func (Harness) Unwire(site harness.Site) error { return cmdhook.Unwire(hookFile(site), stateDir(site)) }

// Check implements [harness.Wirer].
func (Harness) Check(site harness.Site) []tick.Problem {
	file := hookFile(site)
	problems := file.Check(hooks(site, ""))
	if len(problems) > 0 && problems[0].Reason == tick.Unreadable {
		return problems
	}
	h := homeOf(nil)
	s, err := h.settings()
	installed, plain := s.installedHooks(site)
	switch enabled := s.Features.Hooks; {
	case !plain && len(installed) > 0:
		return []tick.Problem{harness.Problem(tick.Unreadable, "%s has a comment or a trailing comma, so Codex ignores it; make it plain JSON", file.Path)}
	case err != nil:
		return append(problems, harness.Problem(tick.Unreadable, "%s: %v; fix that file", h.configFile(), err))
	case enabled != nil && !*enabled:
		return append(problems, harness.Problem(hookfile.Disabled, "%s turns the hooks feature off, so no beat can be recorded; remove that setting", h.configFile()))
	}
	if slices.ContainsFunc(installed, func(hook installedHook) bool { return !hook.trusted() }) {
		problems = append(problems, harness.Problem(hooksUntrusted, "Codex runs a new or changed hook only once you trust it; %s", trustHint))
	}
	if i := slices.IndexFunc(installed, installedHook.disabled); i >= 0 {
		problems = append(problems, harness.Problem(hookfile.Disabled, "the hook for %s is switched off; type /hooks in Codex and switch it on", installed[i].event))
	}
	return problems
}

// PromptHooks implements [harness.HookLister].
func (Harness) PromptHooks(site harness.Site, owner tick.Owner) (found []string) {
	events := []string{onPrompt, "PreModelRequest"}
	for _, dir := range slices.Compact([]string{filepath.Dir(hookFile(site).Path), string(homeOf(owner.Address))}) {
		var inline struct{ Hooks map[string]any }
		config := home(dir).configFile()
		_ = readTOML(config, &inline) // Codex runs no hook from a file that it cannot read
		found = slices.Concat(found,
			cmdhook.Others(name, []string{filepath.Join(dir, "hooks.json")}, events...),
			cmdhook.OthersIn(name, config, inline.Hooks, events...))
	}
	return found
}

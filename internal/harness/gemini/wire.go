package gemini

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/cmdhook"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/platform"
	"github.com/heartbeat/heartbeat/tick"
)

// hookMillis is the longest that a hook which hangs can delay a prompt.
const hookMillis = 10_000

// noTitle is the problem of settings that hide what Gemini CLI is doing.
const noTitle tick.Reason = "title-off"

func settingsIn(dir string) string { return filepath.Join(dir, ".gemini", "settings.json") }

func hookFile(site harness.Site) hookfile.File { return cmdhook.File(site, settingsIn(site.Dir), true) }

// hookName is what Gemini CLI shows while a hook runs, and what /hooks disables.
func hookName(site harness.Site) string { return "heartbeat-" + site.Agent }

func hooks(site harness.Site, program string) []hookfile.Hook {
	var all []hookfile.Hook
	for _, event := range []string{onStart, onPrompt, onStop, onEnd} {
		all = append(all, hookfile.Hook{
			Event: event, Argv: append([]string{program}, site.HookArgs(name)...),
			Options: hookfile.Options{Name: hookName(site), Timeout: hookMillis},
		})
	}
	return all
}

// Wire implements [harness.Wirer].
func (h Harness) Wire(site harness.Site, program string) ([]string, error) {
	for _, path := range []string{program, site.Home} {
		if strings.Contains(path, "$") {
			return nil, fault.New("the path %s has a $, which Gemini CLI's settings would take for a variable", path).
				Try("move it to a path without one")
		}
	}
	notes, err := cmdhook.Wire(h, site, hookFile(site), hooks(site, program))
	if err != nil {
		return nil, err
	}
	notes = append(notes, "Gemini CLI warns of new hooks once. Beats are typed into its terminal, so it must run inside tmux.")
	for _, p := range processesIn(site.Dir) {
		if registryOf(site).lookup(p.Session("")).ID == "" {
			notes = append(notes, fmt.Sprintf("Gemini CLI reads hooks only as it starts, so process %d cannot be adopted. "+
				"Enter /quit there, then run `gemini --resume` in tmux.", p.PID))
		}
	}
	return notes, nil
}

// Unwire implements [harness.Wirer].
func (Harness) Unwire(site harness.Site) error {
	return cmdhook.Unwire(hookFile(site), string(registryOf(site)))
}

// settings is the part of Gemini CLI's settings that can keep beats out.
type settings struct {
	Hooks struct {
		Enabled  bool     `json:"enabled"`
		Disabled []string `json:"disabled"`
	} `json:"hooksConfig"`
	UI struct {
		HideTitle    bool `json:"hideWindowTitle"`
		DynamicTitle bool `json:"dynamicWindowTitle"`
	} `json:"ui"`
	Tools struct {
		Sandbox sandbox `json:"sandbox"`
	} `json:"tools"`
}

// Check implements [harness.Wirer].
func (Harness) Check(site harness.Site) []tick.Problem {
	home := userHome()
	var (
		s        settings
		disabled bool
	)
	s.Hooks.Enabled, s.UI.DynamicTitle = true, true
	for _, dir := range []string{home, site.Dir} { // the folder's settings override the user's
		if _, err := hookfile.Decode(settingsIn(dir), &s); err != nil {
			return []tick.Problem{hookfile.Unreadable(err)}
		}
		disabled = disabled || slices.Contains(s.Hooks.Disabled, hookName(site))
	}

	problems := hookFile(site).Check(hooks(site, ""))
	report := func(applies bool, reason tick.Reason, detail string) {
		if applies {
			problems = append(problems, tick.Problem{Reason: reason, Detail: detail})
		}
	}
	report(!s.Hooks.Enabled, hookfile.Disabled, "Gemini CLI's settings turn hooksConfig.enabled off, so no beat can be recorded; remove that setting")
	report(disabled, hookfile.Disabled, "Gemini CLI's settings disable our hooks; enter `/hooks enable "+hookName(site)+"` in the conversation")
	report(distrusted(home, site.Dir), hookfile.Disabled, "Gemini CLI does not trust "+site.Dir+", and runs no hooks there; change that with /permissions")
	report(s.UI.HideTitle || !s.UI.DynamicTitle, noTitle,
		"Gemini CLI's title does not show its state, so no screen is known to be safe; remove ui.hideWindowTitle and ui.dynamicWindowTitle from its settings")
	report(platform.Mac && s.Tools.Sandbox.shutsOut(site), sandboxed,
		"Gemini CLI's sandbox lets no hook write to "+site.Home+", so no beat can be recorded; turn it off, or add that folder to tools.sandbox.allowedPaths")
	return problems
}

// userHome returns the parent of Gemini CLI's own folder.
func userHome() string {
	home, _ := os.UserHomeDir() // without one there are no user settings
	return cmp.Or(os.Getenv(homeVar), home)
}

// PromptHooks implements [harness.HookLister].
func (Harness) PromptHooks(site harness.Site, owner tick.Owner) []string {
	home := cmp.Or(owner.Address[keyHome], userHome())
	paths := slices.Compact([]string{settingsIn(site.Dir), settingsIn(home)})
	extensions := filepath.Join(home, ".gemini", "extensions")
	entries, _ := os.ReadDir(extensions) // most users have none
	for _, entry := range entries {
		paths = append(paths, filepath.Join(extensions, entry.Name(), "hooks", "hooks.json"))
	}
	return cmdhook.Others(name, paths, onPrompt, "BeforeModel")
}

// distrusted reports whether the user has refused to trust dir. The nearest rule
// decides. With none, Gemini CLI asks when it starts.
func distrusted(home, dir string) bool {
	var rules map[string]string
	_, _ = hookfile.Decode(filepath.Join(home, ".gemini", "trustedFolders.json"), &rules) // Gemini CLI reports a bad one
	if platform.Mac {                                                                     // there it saves and compares paths in lower case
		dir = strings.ToLower(dir)
		for path, rule := range maps.Clone(rules) {
			rules[strings.ToLower(path)] = rule
		}
	}
	for rules[dir] == "" && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return rules[dir] == "DO_NOT_TRUST"
}

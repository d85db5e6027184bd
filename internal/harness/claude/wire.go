package claude

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/tick"
)

// hookSeconds is the longest that a hook which hangs can delay a prompt.
const hookSeconds = 10

// reloadTime is how long a running conversation gets to load new hooks. Claude
// Code waits for the file to be still, which takes it up to 1.6 s, and gives no
// sign when it is done. A message that came sooner would arrive unrecorded.
const reloadTime = 3 * time.Second

func hookFile(site harness.Site) hookfile.File {
	return hookfile.File{
		Path:  localSettings(site.Dir),
		Agent: site.Agent, Home: site.Home,
		Memo: filepath.Join(site.State, "wiring.json"),
	}
}

func hooks(site harness.Site, program string) []hookfile.Hook {
	argv := append([]string{program}, site.HookArgs(name)...)
	brief := map[string]any{"timeout": hookSeconds}
	var all []hookfile.Hook
	for part := 1; part <= compactionParts; part++ {
		all = append(all, hookfile.Hook{Event: onStart, Matcher: "compact", Argv: append([]string{program}, site.PartArgs(name, part)...), Options: brief})
	}
	for _, event := range []string{onStart, onPrompt, onStop, onFailure, onInterrupt, onEnd, onNewFolder} {
		all = append(all, hookfile.Hook{Event: event, Argv: argv, Options: brief})
	}
	return append(all,
		hookfile.Hook{Event: onToolResult, Matcher: timerTool, Argv: argv, Options: brief},
		hookfile.Hook{
			Event: onToolResult, Matcher: readTool, Argv: argv,
			Options: map[string]any{"timeout": hookSeconds, "if": readTool + "(//**/" + harness.ReadFolder + "/**)"},
		},
		hookfile.Hook{
			Event:   onFileChange,
			Argv:    []string{program, "doorbell", name, "--agent", site.Agent, "--home", site.Home},
			Options: map[string]any{"timeout": hookSeconds, "asyncRewake": true},
		})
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
	notes = append(notes, hookfile.Obstacles(h.Check(site))...)

	// A running conversation picks up the hooks, but starts no file watcher.
	ctx := context.Background()
	live, _ := h.Conversations(ctx, site) // if they cannot be listed, status says so later
	if len(live) > 0 {
		time.Sleep(reloadTime)
	}
	for _, o := range live {
		if _, err := h.Route(ctx, site, o); err != nil {
			notes = append(notes, fmt.Sprintf("Beats cannot reach %s yet: %v.", o.Session, err))
		}
	}
	return notes, nil
}

// Unwire implements [harness.Host].
func (Harness) Unwire(site harness.Site) error {
	if err := hookFile(site).Remove(); err != nil {
		return err
	}
	return os.RemoveAll(doors(site))
}

// Check implements [harness.Host].
func (Harness) Check(site harness.Site) []tick.Problem {
	var problems []tick.Problem
	report := func(reason tick.Reason, format string, args ...any) {
		problems = append(problems, tick.Problem{Reason: reason, Detail: fmt.Sprintf(format, args...)})
	}
	file, settings := hookFile(site), layers(configDir(nil), site.Dir, nil)
	if i := slices.IndexFunc(settings, func(l layer) bool { return l.source == file.Path && l.err != nil }); i >= 0 {
		return []tick.Problem{hookfile.Unreadable(settings[i].err)}
	}
	problems = file.Check(hooks(site, ""))

	var disabledBy string // a later layer overrides an earlier one
	for _, l := range settings {
		if l.DisableAllHooks != nil && l.err == nil {
			disabledBy = ""
			if *l.DisableAllHooks {
				disabledBy = l.source
			}
		}
		if l.OnlyManaged {
			report(hookfile.Disabled, "%s sets allowManagedHooksOnly, so no beat can be recorded; ask whoever manages it", l.source)
		}
	}
	if disabledBy != "" {
		report(hookfile.Disabled, "%s sets disableAllHooks, so no beat can be recorded; remove that setting", disabledBy)
	}
	return problems
}

package claude

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/cmdhook"
	"github.com/heartbeat/heartbeat/internal/harness/gitexclude"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// hookSeconds is the longest that a hook which hangs can delay a prompt.
const hookSeconds = 10

// reloadTime is how long a running conversation gets to load new hooks. Claude
// Code waits for the file to stop changing, which takes up to 1.6 s, and gives no
// sign when it is done. A message that arrived sooner would not be recorded.
const reloadTime = 3 * time.Second

func hookFile(site harness.Site) hookfile.File {
	return cmdhook.File(site, localSettings(site.Dir), false)
}

// exclusion keeps the hooks out of git. Claude Code sees to that only for a file that it has made.
func exclusion(site harness.Site) gitexclude.Rule {
	return gitexclude.Rule{Dir: site.Dir, File: localSettings(""), Agent: site.Agent, Home: site.Home}
}

func hooks(site harness.Site, program string) []hookfile.Hook {
	argv := append([]string{program}, site.HookArgs(name)...)
	options := hookfile.Options{Timeout: hookSeconds}
	var all []hookfile.Hook
	for part := 1; part <= compactionParts; part++ {
		all = append(all, hookfile.Hook{Event: onStart, Matcher: "compact", Argv: append([]string{program}, site.PartArgs(name, part)...), Options: options})
	}
	for _, event := range []string{onStart, onPrompt, onStop, onFailure, onInterrupt, onEnd, onNewFolder} {
		all = append(all, hookfile.Hook{Event: event, Argv: argv, Options: options})
	}
	if site.HasFocus() {
		all = append(all, hookfile.Hook{Event: onToolResult, Matcher: editTools, Argv: argv, Options: options})
	}
	return append(all,
		hookfile.Hook{Event: onToolResult, Matcher: timerTool, Argv: argv, Options: options},
		hookfile.Hook{
			Event: onToolResult, Matcher: readTool, Argv: argv,
			Options: hookfile.Options{Timeout: hookSeconds, If: readTool + "(//**/" + harness.ReadFolder + "/**)"},
		},
		hookfile.Hook{
			Event:   onFileChange,
			Argv:    []string{program, "doorbell", name, "--agent", site.Agent, "--home", site.Home},
			Options: hookfile.Options{Timeout: hookSeconds, AsyncRewake: true},
		})
}

// Wire implements [harness.Wirer].
func (h Harness) Wire(site harness.Site, program string) ([]string, error) {
	hadFolder := files.Exists(filepath.Dir(localSettings(site.Dir)))
	notes, err := cmdhook.Wire(h, site, hookFile(site), hooks(site, program))
	if err != nil {
		return nil, err
	}
	if list, err := exclusion(site).Add(); err != nil {
		notes = append(notes, fmt.Sprintf("Warning: the hooks hold paths of this machine, and could be committed: %s.", fault.Sentence(err)))
	} else if list != "" {
		notes = append(notes, fmt.Sprintf("Git ignores that file, by a line in %s.", list))
	}

	// A running conversation picks up the hooks, but starts no file watcher.
	// If they cannot be listed, status says so later.
	if open, _ := openIn(site.Dir); len(open) > 0 {
		if !hadFolder {
			reloadSettings()
		}
		time.Sleep(reloadTime)
	}
	ctx := context.Background()
	live, _ := h.Conversations(ctx, site)
	for _, o := range live {
		if _, err := h.Route(ctx, site, o); err != nil {
			notes = append(notes, fmt.Sprintf("Beats cannot reach %s yet: %v.", o.Session, err))
		}
	}
	return notes, nil
}

// Unwire implements [harness.Wirer]. An open conversation never renews a watch, so
// its settings folder and its doorbell stay, for an agent that is added again.
func (Harness) Unwire(site harness.Site) error {
	if err := exclusion(site).Remove(); err != nil {
		return err
	}
	file := hookFile(site)
	open, _ := openIn(site.Dir)
	if file.Watched = len(open) > 0; !file.Watched {
		return cmdhook.Unwire(file, bellDirs(site))
	}
	removeEnded(bellDirs(site))
	return file.Remove()
}

// reloadSettings has every conversation read all its settings again. One whose
// .claude folder was deleted no longer notices a change there.
func reloadSettings() {
	now := time.Now()
	_ = os.Chtimes(filepath.Join(configDir(nil), "settings.json"), now, now) // without that file, doctor says that beats are lost
}

// Check implements [harness.Wirer].
func (Harness) Check(site harness.Site) []tick.Problem {
	file, settings := hookFile(site), layers(configDir(nil), site.Dir, nil)
	if i := slices.IndexFunc(settings, func(l layer) bool { return l.name == file.Path && l.err != nil }); i >= 0 {
		return []tick.Problem{hookfile.Unreadable(settings[i].err)}
	}
	problems := file.Check(hooks(site, ""))

	var disabledBy string // a later layer overrides an earlier one
	for _, l := range settings {
		if l.DisableAllHooks != nil && l.err == nil {
			disabledBy = ""
			if *l.DisableAllHooks {
				disabledBy = l.name
			}
		}
		if l.OnlyManaged {
			problems = append(problems, harness.Problem(hookfile.Disabled, "%s sets allowManagedHooksOnly, so no beat can be recorded; ask whoever manages it", l.name))
		}
	}
	if disabledBy != "" {
		problems = append(problems, harness.Problem(hookfile.Disabled, "%s sets disableAllHooks, so no beat can be recorded; remove that setting", disabledBy))
	}
	return problems
}

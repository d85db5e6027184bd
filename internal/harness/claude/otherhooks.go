package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

const maxManifest = 1 << 20

// An otherHook is a hook of another tool.
type otherHook struct {
	command string // or whatever else stands for it, such as a URL; it may hold secrets
	source  string
}

func (h otherHook) String() string { return hookfile.Describe(h.command, h.source) }

// hookSettings is the part of any settings, or of a plugin's files, that bears on prompts.
type hookSettings struct {
	Plugins map[string]any `json:"enabledPlugins"`
	Hooks   struct {
		OnPrompt []struct {
			Hooks []struct {
				Type, Command, URL string
				Args               []string
				Async, AsyncRewake bool
			}
		} `json:"UserPromptSubmit"`
	} `json:"hooks"`
}

// blocking lists the hooks that a prompt waits for, without those of any heartbeat.
func (s hookSettings) blocking(source string) (found []otherHook) {
	for _, group := range s.Hooks.OnPrompt {
		for _, h := range group.Hooks {
			if ours := len(h.Args) > 2 && slices.Equal(h.Args[:3], []string{"hook", name, "--agent"}); !ours && !h.Async && !h.AsyncRewake {
				command := strings.Join(append([]string{h.Command}, h.Args...), " ")
				found = append(found, otherHook{cmp.Or(command, h.URL, fmt.Sprintf("type: %s", h.Type)), source})
			}
		}
	}
	return found
}

// PromptHooks implements [harness.HookLister]. A hook that is quicker than ours has
// its refusal logged before the turn is watched, so that is looked for here.
func (Harness) PromptHooks(site harness.Site, owner tick.Owner) []string {
	r, found := lastRefusal(owner)
	if !found {
		return describeHooks(promptHooks(site, owner))
	}
	hooks := describeHooks(r.culprits(promptHooks(site, owner)))
	if said := r.said(owner); said != "" && len(hooks) > 0 {
		hooks[len(hooks)-1] += "; the last was stopped with " + said
	}
	return hooks
}

func describeHooks(hooks []otherHook) (all []string) {
	const most = 5
	for _, h := range hooks[:min(len(hooks), most)] {
		all = append(all, h.String())
	}
	if len(hooks) > most {
		all = append(all, fmt.Sprintf("one of %d more that /hooks lists", len(hooks)-most))
	}
	return all
}

// promptHooks passes over a file that cannot be read, as Claude Code does.
func promptHooks(site harness.Site, owner tick.Owner) (found []otherHook) {
	config := configDir(owner.Address)
	args, _ := proc.Args(owner.PID) // without them, the files still say most
	enabled := map[string]any{}
	for _, s := range sources(config, site.Dir, args) {
		var settings hookSettings
		if s.decode(&settings) == nil {
			found = append(found, settings.blocking(s.name)...)
			maps.Copy(enabled, settings.Plugins)
		}
	}

	var installed struct {
		Plugins map[string][]struct{ InstallPath, ProjectPath string }
	}
	_, _ = hookfile.Decode(filepath.Join(config, "plugins", "installed_plugins.json"), &installed)
	for _, plugin := range slices.Sorted(maps.Keys(enabled)) {
		for _, at := range installed.Plugins[plugin] {
			if enabled[plugin] != false && slices.Contains([]string{"", site.Dir, repositoryOf(site.Dir)}, at.ProjectPath) {
				found = append(found, pluginHooks(at.InstallPath, "the plugin "+plugin)...)
			}
		}
	}
	for _, dir := range launch.Args(args).Values("--plugin-dir") {
		found = append(found, pluginHooks(within(site.Dir, dir), "the plugin in "+dir)...)
	}
	return slices.Compact(found)
}

// pluginHooks reads a plugin's usual file of hooks, and what its manifest adds: a
// path, the hooks themselves, or a list of either.
func pluginHooks(dir, source string) (found []otherHook) {
	var manifest struct{ Hooks json.RawMessage }
	text, _ := textfile.Bytes(filepath.Join(dir, ".claude-plugin", "plugin.json"), maxManifest)
	_ = json.Unmarshal(text, &manifest) // a plugin need not have one
	var entries []json.RawMessage
	if json.Unmarshal(manifest.Hooks, &entries) != nil {
		entries = append(entries, manifest.Hooks)
	}
	for _, entry := range append(entries, []byte(`"hooks/hooks.json"`)) {
		var (
			settings hookSettings
			path     string
		)
		if json.Unmarshal(entry, &path) == nil {
			_ = settingsFile(within(dir, path)).decode(&settings)
		} else {
			_ = json.Unmarshal(entry, &settings.Hooks)
		}
		found = append(found, settings.blocking(source)...)
	}
	return found
}

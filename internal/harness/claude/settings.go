package claude

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

const bypassMode = "bypassPermissions"

// A source is one place that Claude Code's settings come from.
type source struct {
	name    string // its path, unless it is inline
	inline  string
	project bool // a project's settings can restrict the inbox, but never open it
}

func settingsFile(path string) source { return source{name: path} }

func (s source) decode(settings any) error {
	if s.inline != "" {
		return json.Unmarshal([]byte(s.inline), settings)
	}
	plain, err := hookfile.Decode(s.name, settings)
	if err == nil && !plain {
		return fmt.Errorf("%s has a comment or a trailing comma, so Claude Code ignores all of it", s.name)
	}
	return err
}

// A layer is what one source says.
type layer struct {
	source
	err error

	Inbound         any   `json:"crossSessionInbound"`
	DisableAllHooks *bool `json:"disableAllHooks"`
	OnlyManaged     bool  `json:"allowManagedHooksOnly"`
	compactionSetting
	Models      map[string]compactionSetting `json:"modelSettings"`
	Permissions struct {
		DefaultMode string `json:"defaultMode"`
	} `json:"permissions"`
}

func localSettings(dir string) string { return filepath.Join(dir, ".claude", "settings.local.json") }

// layers reads the settings of a process that was started in dir with args.
func layers(config, dir string, args launch.Args) (all []layer) {
	for _, s := range sources(config, dir, args) {
		l := layer{source: s}
		l.err = s.decode(&l)
		all = append(all, l)
	}
	return all
}

// sources lists where those settings come from. A later one overrides an earlier one.
func sources(config, dir string, args launch.Args) []source {
	all := []source{
		settingsFile(filepath.Join(config, "settings.json")),
		{name: filepath.Join(dir, ".claude", "settings.json"), project: true},
		{name: localSettings(dir), project: true},
	}
	if root := repositoryOf(dir); root != dir {
		all = append(all, source{name: localSettings(root), project: true})
	}
	for _, value := range args.Values("--settings") {
		if isInline(value) {
			all = append(all, source{name: "the --settings flag", inline: value})
		} else {
			all = append(all, settingsFile(within(dir, value)))
		}
	}
	managed := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	dropIns, _ := filepath.Glob(managed + "/managed-settings.d/*.json") // fails only on a bad pattern
	for _, path := range append(dropIns, managed+"/managed-settings.json") {
		all = append(all, settingsFile(path))
	}
	return all
}

// within resolves a path that may be relative to dir.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// repositoryOf returns the top of the git repository that dir is in, or dir.
// The local settings there apply in every folder below.
func repositoryOf(dir string) string {
	for up := dir; up != filepath.Dir(up); up = filepath.Dir(up) {
		if files.Exists(filepath.Join(up, ".git")) {
			return up
		}
	}
	return dir
}

// An inboxPolicy is what a conversation does with a message in its inbox.
type inboxPolicy struct {
	closed  string // the setting by which the user keeps messages out
	risk    string // why a message might be held behind a dialog
	accepts bool   // the user lets messages in, whatever the mode
}

// inboxPolicyOf assumes the worst. No hook reports a change of mode, so it counts
// as a risk that a key press could switch to bypass-permissions mode.
func inboxPolicyOf(site harness.Site, owner tick.Owner, s status) inboxPolicy {
	const bypass = "the conversation can run in bypass-permissions mode, where its inbox holds messages behind a dialog"
	var p inboxPolicy
	config := configDir(owner.Address)
	own, err := proc.Args(owner.PID)
	if err != nil {
		p.risk = fmt.Sprintf("its permission mode cannot be determined (%v)", err)
	}
	args := append(launch.Args(own), readJob(config, s.Job).Flags...)
	for _, l := range layers(config, site.Dir, args) {
		switch {
		case l.Inbound == "accept":
			p.accepts = p.accepts || !l.project && l.err == nil
		case l.Inbound != nil: // Claude Code reads a value that it does not know as "hold"
			p.closed = fmt.Sprintf("%s sets crossSessionInbound to %q", l.name, fmt.Sprint(l.Inbound))
		}
		if l.err != nil {
			p.risk = fmt.Sprintf("its settings cannot be read (%v)", l.err)
		} else if l.Permissions.DefaultMode == bypassMode {
			p.risk = bypass
		}
	}
	if args.Has("--dangerously-skip-permissions", "--allow-dangerously-skip-permissions") ||
		slices.Contains(args.Values("--permission-mode"), bypassMode) ||
		owner.Address[keyMode] == bypassMode || lastMode(owner.Address[keyLog]) == bypassMode {
		p.risk = bypass
	}
	return p
}

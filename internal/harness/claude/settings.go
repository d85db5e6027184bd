package claude

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

const bypassMode = "bypassPermissions"

// A layer is one source of Claude Code's settings.
type layer struct {
	source  string
	project bool // a project's settings can restrict the inbox, but never open it
	err     error

	Inbound         any   `json:"crossSessionInbound"`
	DisableAllHooks *bool `json:"disableAllHooks"`
	OnlyManaged     bool  `json:"allowManagedHooksOnly"`
	compactionSetting
	Models      map[string]compactionSetting `json:"modelSettings"`
	Permissions struct {
		DefaultMode string `json:"defaultMode"`
	} `json:"permissions"`
}

func readLayer(path string, project bool) layer {
	l := layer{source: path, project: project}
	plain, err := hookfile.Decode(path, &l)
	if l.err = err; err == nil && !plain {
		l.err = fmt.Errorf("%s has a comment or a trailing comma, so Claude Code ignores all of it", path)
	}
	return l
}

func localSettings(dir string) string { return filepath.Join(dir, ".claude", "settings.local.json") }

// layers reads the settings of a process that was started in dir with args.
func layers(config, dir string, args launch.Args) []layer {
	all := []layer{
		readLayer(filepath.Join(config, "settings.json"), false),
		readLayer(filepath.Join(dir, ".claude", "settings.json"), true),
		readLayer(localSettings(dir), true),
	}
	if root := repositoryOf(dir); root != dir {
		all = append(all, readLayer(localSettings(root), true))
	}
	for _, value := range args.Values("--settings") {
		switch {
		case strings.HasPrefix(strings.TrimSpace(value), "{"):
			l := layer{source: "the --settings flag"}
			l.err = json.Unmarshal([]byte(value), &l)
			all = append(all, l)
		case filepath.IsAbs(value):
			all = append(all, readLayer(value, false))
		default:
			all = append(all, readLayer(filepath.Join(dir, value), false))
		}
	}
	managed := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	dropIns, _ := filepath.Glob(managed + "/managed-settings.d/*.json") // fails only on a bad pattern
	for _, path := range append(dropIns, managed+"/managed-settings.json") {
		all = append(all, readLayer(path, false))
	}
	return all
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
			p.closed = fmt.Sprintf("%s sets crossSessionInbound to %q", l.source, fmt.Sprint(l.Inbound))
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

package claude

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// The keys of an address. A changed value rewrites the lease, so no value may
// differ between two ordinary events.
const (
	keyLog        = "log"
	keyConfig     = "config"      // Claude Code's own folder
	keyConfigFrom = "config_from" // configVar, if that variable chose the folder
	keySocket     = "socket"      // the inbox
	keyMode       = "mode"        // the last permission mode that a hook reported
	keyProgram    = "program"
	keyForkPoint  = "fork_point" // see forkPoint
	keyLimits     = "limits"     // the names of the flags that narrowed its permissions
	keyFlags      = "flags"      // the flags that a revival repeats, as a JSON list
	keyKind       = "kind"       // as in the status file
	keyEntrypoint = "entrypoint" // the same
)

const configVar = "CLAUDE_CONFIG_DIR"

// configDir returns the folder of Claude Code's own files: the recorded one, or
// else the one that it would use with our environment.
func configDir(a tick.Address) string {
	home, _ := os.UserHomeDir() // without one, reading fails and names the path
	dir := cmp.Or(a[keyConfig], os.Getenv(configVar), filepath.Join(home, ".claude"))
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}

// localAddress is the part of an address that this process's environment gives.
func localAddress() tick.Address {
	a := tick.Address{keyConfig: configDir(nil)}
	if os.Getenv(configVar) != "" {
		a[keyConfigFrom] = configVar
	}
	return a
}

// parentSession describes the session that this process runs under, from the
// variables that Claude Code gives to hooks and tools.
func parentSession(id string) tick.Owner {
	o := tick.Owner{Session: tick.Session{ID: id}, Address: localAddress()}
	if pid, err := strconv.Atoi(os.Getenv("CLAUDE_PID")); err == nil {
		// A process that has just ended gets its pid with no start time, so that it is not
		// mistaken for another process with the same session id.
		info, _ := proc.Lookup(pid)
		o.PID, o.Started = max(pid, 0), info.Started
	}
	maps.Copy(o.Address, pane.FromEnviron(os.Environ()))
	harness.Fill(o.Address, tick.Address{keySocket: os.Getenv("CLAUDE_CODE_MESSAGING_SOCKET")})
	return o
}

// recordLaunch adds to o's address what a revival must know about how its process
// was started.
func recordLaunch(o tick.Owner) {
	config := configDir(o.Address)
	args, _ := proc.Args(o.PID)
	if s, err := readStatus(config, proc.Info{PID: o.PID, Started: o.Started}); err == nil {
		harness.Fill(o.Address, tick.Address{keyKind: s.Kind, keyEntrypoint: s.Entrypoint})
		if j := readJob(config, s.Job); j.id != "" {
			args = j.Flags
		}
	}
	harness.Fill(o.Address, flagAddress(args))
	harness.Fill(o.Address, tick.Address{keyProgram: program(o.PID)})
}

// program returns the path that starts the same Claude Code as process pid.
// The name on the PATH is preferred where it leads to the same installation,
// because it outlives an update and a versioned file does not.
func program(pid int) string {
	onPath, _ := exec.LookPath("claude")
	running := proc.Program(pid)
	if !filepath.IsAbs(running) || strings.HasSuffix(running, " (deleted)") || slices.Contains([]string{"node", "bun"}, filepath.Base(running)) {
		return onPath
	}
	if target, err := filepath.EvalSymlinks(onPath); err == nil && filepath.Dir(target) == filepath.Dir(running) {
		return onPath
	}
	return running
}

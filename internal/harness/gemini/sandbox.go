package gemini

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// sandboxed is the problem of hooks that run, and can record nothing.
const sandboxed tick.Reason = "sandboxed"

// A sandbox is the setting tools.sandbox. On macOS all of Gemini CLI runs inside it, hooks
// too, and can write to little but its working folder and the paths that it is given.
type sandbox struct {
	Enabled      bool     `json:"enabled"`
	AllowedPaths []string `json:"allowedPaths"`
}

// UnmarshalJSON also reads the short forms: a boolean, or the name of a kind of sandbox.
func (s *sandbox) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		type fields sandbox
		return json.Unmarshal(data, (*fields)(s))
	}
	*s = sandbox{Enabled: turnsOn(strings.Trim(string(data), `"`))}
	return nil
}

func turnsOn(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "null"}, strings.ToLower(value))
}

// shutsOut reports whether the sandbox keeps hooks from writing to our home folder.
func (s sandbox) shutsOut(site harness.Site) bool {
	if chosen := os.Getenv("GEMINI_SANDBOX"); chosen != "" {
		s.Enabled = turnsOn(chosen)
	}
	holdsHome := func(dir string) bool {
		below, err := filepath.Rel(files.RealPath(dir), files.RealPath(site.Home))
		return err == nil && filepath.IsLocal(below)
	}
	if holdsHome(site.Dir) || slices.ContainsFunc(s.AllowedPaths, holdsHome) {
		return false
	}
	return s.Enabled || slices.ContainsFunc(processesIn(site.Dir), process.inSandbox)
}

// inSandbox reports whether the process is in a sandbox, however that was asked for.
func (p process) inSandbox() bool {
	env, _ := proc.Environ(p.PID) // one that cannot be read is not known to be
	return launch.Env(env).Get("SANDBOX") != ""
}

package gemini

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/tick"
)

// narrowestMode is the read-only approval mode.
const narrowestMode = "plan"

// Revive implements [harness.Host]. Gemini CLI can only be reached through a
// terminal, so it comes back in a tmux server of the agent's own.
func (Harness) Revive(site harness.Site, owner tick.Owner) (*exec.Cmd, error) {
	cmd, err := resume(owner)
	if err != nil {
		return nil, err
	}
	cmd.Dir = site.Dir
	return pane.Launch(site, owner.Address, cmd)
}

func resume(owner tick.Owner) (*exec.Cmd, error) {
	a := owner.Address
	// Anything else, such as "latest" or a number, would name another conversation.
	if strings.Count(owner.ID, "-") != 4 {
		return nil, fmt.Errorf("%q is not the id of a conversation", owner.ID)
	}
	if a[keyLimits] != "" {
		return nil, harness.WouldWiden("the conversation was started with %s, and would be resumed without it", a[keyLimits])
	}
	program, err := exec.LookPath(a[keyProgram])
	if err != nil {
		if program, err = exec.LookPath(name); err != nil {
			return nil, fmt.Errorf("the program is no longer at %q: %w", a[keyProgram], err)
		}
	}

	// Without the flag it gets the mode in the settings, however narrow its own was.
	cmd := exec.Command(program, "--resume="+owner.ID, "--approval-mode="+cmp.Or(a[keyMode], narrowestMode))
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		// These would make it headless, or describe the run that we were started from.
		key, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"CI", "GITHUB_ACTIONS", "GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", homeVar}, key)
	})
	if a[keyHome] != "" {
		cmd.Env = append(cmd.Env, homeVar+"="+a[keyHome])
	}
	if a[keyRuntime] != "" { // the script looks for its interpreter on the PATH
		path := append([]string{filepath.Dir(a[keyRuntime])}, filepath.SplitList(os.Getenv("PATH"))...)
		cmd.Env = append(cmd.Env, "PATH="+strings.Join(path, string(filepath.ListSeparator)))
	}
	return cmd, nil
}

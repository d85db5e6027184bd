package gemini

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/tick"
)

// narrowestMode is the read-only approval mode.
const narrowestMode = "plan"

// Revive implements [harness.Reviver]. Gemini CLI can only be reached through a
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
	program, err := launch.Program(a[keyProgram], name)
	if err != nil {
		return nil, err
	}

	// Without the flag it would get the mode in the settings, which may be wider.
	cmd := exec.Command(program, "--resume="+owner.ID, "--approval-mode="+cmp.Or(a[keyMode], narrowestMode))
	// These would make it headless, or describe the run that started us.
	env := launch.Env(os.Environ()).Without("CI", "GITHUB_ACTIONS", "GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", homeVar)
	if a[keyHome] != "" {
		env = append(env, homeVar+"="+a[keyHome])
	}
	if a[keyRuntime] != "" { // the script looks for its interpreter on the PATH
		env = env.Preferring(a[keyRuntime])
	}
	cmd.Env = env
	return cmd, nil
}

// ResumeArgs implements [harness.Resumer].
func (Harness) ResumeArgs(owner tick.Owner) []string { return []string{"--resume", owner.ID} }

package opencode

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/tick"
)

// restoredVars decide which sessions and permissions OpenCode has, and hold no
// secret. A revived process gets the values of the one before it.
func restoredVars() []string {
	return []string{
		"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "OPENCODE_DB",
		"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_PERMISSION",
	}
}

// secretVars can take permissions away too, but may hold a secret. Only their
// names are recorded.
func secretVars() []string { return []string{"OPENCODE_CONFIG_CONTENT"} }

// Revive implements [harness.Reviver]. It opens the session in the agent's own
// tmux server, even if it was in `opencode serve`. That way no port is opened, and
// the user can attach to answer a dialog.
func (Harness) Revive(site harness.Site, owner tick.Owner) (*exec.Cmd, error) {
	cmd, err := resume(site, owner)
	if err != nil {
		return nil, err
	}
	return pane.Launch(site, owner.Address, cmd)
}

func resume(site harness.Site, owner tick.Owner) (*exec.Cmd, error) {
	if !strings.HasPrefix(owner.ID, "ses") {
		return nil, fmt.Errorf("%q is not the id of an OpenCode session", owner.ID)
	}
	if secrets := owner.Address[keySecrets]; secrets != "" {
		return nil, harness.WouldWiden("OpenCode was started with %s, which may limit its permissions, and would be resumed without it", secrets)
	}
	program, err := launch.Program(owner.Address[keyProgram], name)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, "--session", owner.ID)
	cmd.Dir = site.Dir
	cmd.Env = launch.Env(cmd.Environ()).Without(slices.Concat(restoredVars(), secretVars(), []string{"OPENCODE_PURE", sessionVar})...)
	for _, key := range restoredVars() {
		if value := owner.Address[key]; value != "" {
			cmd.Env = append(cmd.Env, key+"="+value)
		}
	}
	return cmd, nil
}

// ResumeArgs implements [harness.Resumer].
func (Harness) ResumeArgs(owner tick.Owner) []string { return []string{"--session", owner.ID} }

package opencode

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/tick"
)

// keptVars decide which sessions and permissions OpenCode has, and hold no
// secret. A revived process gets the values of the one before it.
func keptVars() []string {
	return []string{
		"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "OPENCODE_DB",
		"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_PERMISSION",
	}
}

// withheldVars can take permissions away too, but may hold a secret. Only their
// names are recorded.
func withheldVars() []string { return []string{"OPENCODE_CONFIG_CONTENT"} }

// Revive implements [harness.Host]. It opens the session in a tmux server of
// the agent's own, also for one that was in `opencode serve`: that opens no
// port, and the human can attach to answer a dialog.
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
	if withheld := owner.Address[keyWithheld]; withheld != "" {
		return nil, harness.WouldWiden("OpenCode was started with %s, which may limit its permissions, and would be resumed without it", withheld)
	}
	program, err := exec.LookPath(owner.Address[keyProgram])
	if err != nil {
		program = name
	}
	cmd := exec.Command(program, "--session", owner.ID)
	cmd.Dir = site.Dir
	ours := slices.Concat(keptVars(), withheldVars(), []string{"OPENCODE_PURE", sessionVar})
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		key, _, _ := strings.Cut(variable, "=")
		return slices.Contains(ours, key)
	})
	for _, key := range keptVars() {
		if value := owner.Address[key]; value != "" {
			cmd.Env = append(cmd.Env, key+"="+value)
		}
	}
	return cmd, cmd.Err
}

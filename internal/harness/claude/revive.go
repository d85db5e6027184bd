package claude

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// Revive implements [harness.Host].
func (Harness) Revive(site harness.Site, owner tick.Owner) (*exec.Cmd, error) {
	const ownCommand = "set revive in the agent's file to a command of your own, as an array"
	if owner.ID == "" || strings.HasPrefix(owner.ID, "-") {
		return nil, fmt.Errorf("%q is not the id of a conversation", owner.ID)
	}
	if flags := owner.Address[keyLimits]; flags != "" {
		return nil, &hintedError{"the conversation was started with " + flags + ", and would be resumed without those limits", ownCommand}
	}
	if to := lastHandover(owner).to; to != "" {
		owner.ID = to
	}
	program, err := exec.LookPath(owner.Address[keyProgram])
	if err != nil {
		if program, err = exec.LookPath("claude"); err != nil {
			return nil, fmt.Errorf("Claude Code is no longer at %q: %w", owner.Address[keyProgram], err) //nolint:staticcheck // a proper name
		}
	}
	// Without the flag, a resumed conversation gets the default mode, however
	// narrow its own was.
	mode := narrowest(owner.Address[keyMode], lastMode(owner.Address[keyLog]))
	cmd := exec.Command(program, "--bg", "--resume", owner.ID, "--permission-mode", mode)
	cmd.Dir = site.Dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), isPerConversation)
	if owner.Address[keyConfigFrom] != "" {
		cmd.Env = append(cmd.Env, configVar+"="+owner.Address[keyConfig])
	}
	return cmd, nil
}

// narrowest returns the flag value for the least of the modes that are set. One
// that we do not know, or none at all, counts as asking for everything.
func narrowest(modes ...string) string {
	const asking = "manual" // hooks and logs call it "default"
	order := []string{"plan", "dontAsk", asking, "acceptEdits", "auto", bypassMode}
	var ranks []int
	for _, mode := range modes {
		if mode != "" && !slices.Contains(order, mode) {
			mode = asking
		}
		if rank := slices.Index(order, mode); rank >= 0 {
			ranks = append(ranks, rank)
		}
	}
	if ranks == nil {
		return asking
	}
	return order[slices.Min(ranks)]
}

// limits returns the flags in args that can take permissions away. Only their
// names are recorded, because a value may hold a secret.
func limits(args []string) []string {
	return slices.DeleteFunc([]string{
		"--disallowedTools", "--disallowed-tools", "--tools", "--settings", "--setting-sources",
		"--strict-mcp-config", "--restricted", "--agent",
	}, func(flag string) bool { return !hasFlag(args, flag) })
}

// isPerConversation reports whether a variable describes the conversation or
// terminal that we were started from. With some of them set, Claude Code takes
// itself for a child session and writes no log.
func isPerConversation(variable string) bool {
	return slices.ContainsFunc([]string{
		"CLAUDECODE=", "CLAUDE_PID=", "CLAUDE_PROJECT_DIR=", "CLAUDE_ENV_FILE=", "CLAUDE_JOB_DIR=", configVar + "=",
		"CLAUDE_CODE_ENTRYPOINT=", "CLAUDE_CODE_SSE_PORT=", "TMUX=", "TMUX_PANE=",
		"CLAUDE_CODE_SESSION_", "CLAUDE_CODE_CHILD_", "CLAUDE_CODE_MESSAGING_", "CLAUDE_CODE_STARTER_", "CLAUDE_BG_",
	}, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

package claude

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// Revive implements [harness.Reviver].
func (Harness) Revive(site harness.Site, owner tick.Owner) (*exec.Cmd, error) {
	args, err := resumeArgs(owner)
	if err != nil {
		return nil, err
	}
	program, err := launch.Program(owner.Address[keyProgram], "claude")
	if err != nil {
		return nil, err
	}
	if err := ensureClosed(owner); err != nil {
		return nil, err
	}
	cmd := exec.Command(program, args...)
	cmd.Dir = site.Dir
	// These describe the conversation or terminal that started us. With some of them
	// set, Claude Code acts as a child session and writes no log.
	cmd.Env = launch.Env(cmd.Environ()).Without(
		"CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_JOB_DIR", configVar,
		"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "TMUX", "TMUX_PANE",
		"CLAUDE_CODE_SESSION_*", "CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_STARTER_*", "CLAUDE_BG_*")
	if owner.Address[keyConfigFrom] != "" {
		cmd.Env = append(cmd.Env, configVar+"="+owner.Address[keyConfig])
	}
	return cmd, nil
}

// ensureClosed makes sure that Claude Code does not consider the conversation of
// an ended process open, because resuming it would then start a copy. Claude Code
// trusts a status file for as long as its pid exists, even as a zombie.
func ensureClosed(o tick.Owner) error {
	if !proc.Ended(o.PID, o.Started) {
		return nil
	}
	config := configDir(o.Address)
	live, _ := liveStatuses(config) // if this fails, Claude Code cannot list them either
	for _, s := range live {
		if s.holds(o.ID) {
			return fault.New("the conversation is open in process %d, so reviving it would start a copy", s.PID).
				Try("end that process, or give it the heartbeat with `heartbeat arm --session %s`", o.ID)
		}
	}
	if _, err := readStatus(config, proc.Info{PID: o.PID, Started: o.Started}); err == nil {
		if err := os.Remove(statusFile(config, o.PID)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// resumeArgs returns the arguments that bring o's conversation back under its
// own id, or an error if it would come back with more permissions.
func resumeArgs(o tick.Owner) ([]string, error) {
	mode := narrowest(o.Address[keyMode], lastMode(o.Address[keyLog]))
	o.ID = cmp.Or(lastHandover(o).to, o.ID)
	if o.ID == "" || strings.HasPrefix(o.ID, "-") {
		return nil, fmt.Errorf("%q is not the id of a conversation", o.ID)
	}
	j, isJob := jobOf(o)
	for flag := range strings.FieldsSeq(o.Address[keyLimits]) {
		if !slices.Contains(restrictingFlags(j.Flags), flag) {
			return nil, harness.WouldWiden("the conversation was started with %s, and would be resumed without it", flag)
		}
	}
	switch {
	case !isJob:
		// Without the flag it would get the default mode, which may be wider.
		return []string{"--bg", "--resume", o.ID, "--permission-mode", mode}, nil
	case narrowest(mode, j.mode()) != narrowest(j.mode()):
		return nil, harness.WouldWiden("the conversation was in %s mode, and its background job would restart in %s mode", mode, j.mode())
	}
	// A job keeps its saved flags. Resuming it with others would start a copy.
	return []string{"respawn", j.id}, nil
}

// narrowest returns the flag value for the most restrictive of the modes that are
// set. An unknown mode, or none at all, counts as asking before every action.
func narrowest(modes ...string) string {
	const asking = "manual" // hooks and logs call it "default"
	order := []string{"plan", "dontAsk", asking, "acceptEdits", "auto", bypassMode}
	var ranks []int
	for _, mode := range modes {
		if rank := slices.Index(order, mode); rank >= 0 {
			ranks = append(ranks, rank)
		} else if mode != "" {
			ranks = append(ranks, slices.Index(order, asking))
		}
	}
	if ranks == nil {
		return asking
	}
	return order[slices.Min(ranks)]
}

// restrictingFlags returns the flags in args that can take permissions away. Only their
// names are recorded, because a value may hold a secret.
func restrictingFlags(args launch.Args) []string {
	return args.Among([][]string{
		{"--disallowed-tools", "--disallowedTools"}, {"--tools"}, {"--settings"}, {"--setting-sources"}, {"--strict-mcp-config"}, {"--restricted"}, {"--agent"},
	})
}

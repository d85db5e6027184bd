package claude

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// inPlace keeps a background session from refusing every edit in a git repository
// until it has moved to a worktree.
const inPlace = `--settings={"worktree":{"bgIsolation":"none"}}`

// Revive implements [harness.Reviver]. A conversation comes back where it ran, because
// the background has rules of its own: on edits, on idle time, and in the system prompt.
func (Harness) Revive(site harness.Site, owner tick.Owner) (*exec.Cmd, error) {
	if inDesktopApp(owner) {
		return nil, fault.New("the conversation is the desktop app's, and only the app can start it again").Try(desktopHint)
	}
	args, inJob, err := resumeArgs(owner)
	if err != nil {
		return nil, err
	}
	cmd, err := claudeCommand(site, owner, args...)
	if err != nil {
		return nil, err
	}
	if err := ensureClosed(owner); err != nil {
		return nil, err
	}
	if inJob {
		return cmd, nil
	}
	inTmux, err := pane.Launch(site, owner.Address, cmd)
	// With no tmux the background is all that is left, unless inPlace would replace
	// the conversation's own settings.
	if err != nil && !args.Has("--settings") {
		cmd.Args = append(cmd.Args, "--bg", inPlace)
		return cmd, nil
	}
	return inTmux, err
}

// claudeCommand returns a command that runs owner's Claude Code in the agent's folder.
func claudeCommand(site harness.Site, owner tick.Owner, args ...string) (*exec.Cmd, error) {
	program, err := launch.Program(owner.Address[keyProgram], "claude")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, args...)
	cmd.Dir = site.Dir
	cmd.Env = ownEnvironment(cmd.Environ(), owner.Address)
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
// own id, and whether that is as a background job. It returns an error if the
// conversation would come back with more permissions.
func resumeArgs(o tick.Owner) (args launch.Args, inJob bool, err error) {
	j, inJob := jobToRespawn(o)
	if to := lastHandover(o).to; to != "" {
		o.ID = to
		j, inJob = jobOf(o)
	}
	if o.ID == "" || strings.HasPrefix(o.ID, "-") {
		return nil, false, fmt.Errorf("%q is not the id of a conversation", o.ID)
	}
	if inJob {
		// A job keeps its saved flags. Resuming it with others would start a copy.
		return launch.Args{"respawn", j.id}, true, checkRespawn(o, j)
	}
	// Without the mode it would get the default one, which may be wider.
	args = append(launch.Args{"--resume", o.ID, "--permission-mode", modeOf(o)}, recordedFlags(o.Address)...)
	return args, false, checkLimits(o, args)
}

// checkRespawn returns an error if j would start with permissions that o did not have.
func checkRespawn(o tick.Owner, j job) error {
	if had, gets := modeOf(o), j.mode(configDir(o.Address)); narrowest(had, gets) != narrowest(gets) {
		return harness.WouldWiden("the conversation was in %s mode, and its background job would restart in %s mode", had, gets)
	}
	return checkLimits(o, j.Flags)
}

// checkLimits returns an error if args lack a flag that narrowed o's permissions.
func checkLimits(o tick.Owner, args launch.Args) error {
	for name := range strings.FieldsSeq(o.Address[keyLimits]) {
		if !slices.Contains(restrictingFlags(args), name) {
			return harness.WouldWiden("the conversation was started with %s, and would be resumed without it", name)
		}
	}
	return nil
}

func modeOf(o tick.Owner) string { return narrowest(o.Address[keyMode], lastMode(o.Address[keyLog])) }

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

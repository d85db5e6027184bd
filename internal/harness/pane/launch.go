package pane

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// maxSocket is the longest path of a socket on macOS. Linux allows a little more.
const maxSocket = 103

// Launch returns a command that starts cmd, with its folder and environment, in
// the agent's own tmux server. That command prints how to attach, and ends at
// once. It fails while an earlier launch is still running, so a slow start never
// leads to two processes. The address is that of the last owner.
func Launch(site harness.Site, last tick.Address, cmd *exec.Cmd) (*exec.Cmd, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	tmux, err := exec.LookPath(program(last))
	if err != nil {
		return nil, fault.New("the conversation needs a terminal: %w", err).Try("install tmux")
	}
	// The user's tmux.conf is not loaded, because it can end or restore sessions.
	args := append(server(site), "-u", "-f", "/dev/null",
		"new-session", "-d", "-s", site.Agent, "-x", "160", "-y", "50",
		"-P", "-F", "To see the conversation, run: tmux -S #{q:socket_path} attach",
		// tmux would hand a command of one word to the user's shell, to be parsed.
		"/bin/sh", "-c", `exec "$0" "$@"`)
	for _, word := range append([]string{cmd.Path}, cmd.Args[1:]...) {
		if rest, ok := strings.CutSuffix(word, ";"); ok { // it would end tmux's command
			word = rest + `\;`
		}
		args = append(args, word)
	}

	env := launch.Env(cmd.Environ()).Without("TMUX", "TMUX_PANE")
	if env.Which("tmux") != tmux { // the new owner's hooks must find the same one
		env = env.Preferring(tmux)
	}
	start := exec.Command(tmux, args...)
	start.Dir, start.Env = cmd.Dir, env
	return start, nil
}

// server returns the flags that name the agent's server. Where the state folder
// is too deep for a socket, it goes into tmux's own private folder.
func server(site harness.Site) []string {
	if socket := filepath.Join(site.State, "tmux"); len(socket) <= maxSocket {
		return []string{"-S", socket}
	}
	return []string{"-L", fmt.Sprintf("heartbeat-%.6x", sha256.Sum256([]byte(site.State)))}
}

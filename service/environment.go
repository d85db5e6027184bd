package service

import (
	"context"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// recorded reports whether a variable goes into the units, besides PATH and
// those that the caller names. Anyone can read them, so this is a list of what
// is known to be harmless: where things are kept, and the locale and time zone.
func recorded(name string) bool {
	switch name {
	case "TMUX_TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
		"LANG", "LC_ALL", "TZ":
		return true
	}
	return false
}

// environment returns the variables with which a service finds what account's
// shell finds, and the programs in dirs.
func environment(ctx context.Context, account string, places []string, dirs ...string) map[string]string {
	environ := os.Environ()
	if account != "" && !isCurrentUser(account) {
		environ = loginEnviron(ctx, account)
	}

	env := make(map[string]string)
	var shellPath []string
	for _, entry := range environ {
		switch name, value, _ := strings.Cut(entry, "="); {
		case name == "PATH":
			shellPath = filepath.SplitList(value)
		case (recorded(name) || slices.Contains(places, name)) && value != "":
			env[name] = value
		}
	}
	env["PATH"] = searchPath(slices.Concat(
		shellPath, filepath.SplitList(os.Getenv("PATH")), dirs, []string{"/usr/local/bin", "/usr/bin", "/bin"}))
	return env
}

// searchPath drops repeats, and relative folders: commands run in an agent's
// working folder, where one would find whatever the agent has put there.
func searchPath(dirs []string) string {
	var kept []string
	for _, dir := range dirs {
		if filepath.IsAbs(dir) && !strings.Contains(dir, ":") && !slices.Contains(kept, dir) {
			kept = append(kept, dir)
		}
	}
	return strings.Join(kept, ":")
}

func isCurrentUser(account string) bool {
	me, err := user.Current()
	return err == nil && me.Username == account
}

// loginEnviron asks account's own shell, since sudo has replaced ours. It
// returns nil if we are not root, or the account has no shell that answers.
func loginEnviron(ctx context.Context, account string) []string {
	if os.Geteuid() != 0 || strings.HasPrefix(account, "-") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// Version managers add to PATH only in an interactive shell. The leading NUL
	// separates the variables from anything that its start-up files print.
	cmd := exec.CommandContext(ctx, "su", "-l", account, "-c", `exec "$SHELL" -i -c 'printf "\0"; env -0'`)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // or that shell would take our terminal
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output() // what it printed is good even if it then failed
	return strings.Split(string(out), "\x00")[1:]
}

package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// A role is what a Codex process was started for.
type role int

const (
	interactive role = iota // it draws on a terminal
	server                  // the daemon, or an editor's own host
	oneShot                 // exec, or any command that is not for a conversation
)

// A commandLine is what its arguments say about a Codex process.
type commandLine struct {
	role role
	dir  string // of --cd
	// override is a flag that changes settings, and so may have taken a
	// permission away. Its value is not kept, because it may hold a secret.
	override string
}

// commandLineOf reports false for a process that is not Codex.
func commandLineOf(pid int) (commandLine, bool) {
	args, _ := proc.Args(pid) // a process that cannot be read belongs to another user
	if len(args) == 0 {
		return commandLine{}, false
	}
	// A release that was downloaded by hand has its platform in its name.
	base := filepath.Base(args[0])
	if base != name && !strings.HasPrefix(base, "codex-x86_64-") && !strings.HasPrefix(base, "codex-aarch64-") {
		return commandLine{}, false
	}
	return parseCommandLine(args[1:]), true
}

func isTerminal(pid int) bool {
	l, isCodex := commandLineOf(pid)
	return isCodex && l.role == interactive
}

// parseCommandLine reads the arguments after the program's name.
func parseCommandLine(args []string) (l commandLine) {
	hasCommand := false // the first argument that is no flag is a command, or else a prompt
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		if takesValue(flag) && !joined && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch {
		case flag == "-C" || flag == "--cd":
			l.dir = value
		case slices.Contains([]string{"-c", "--config", "-p", "--profile", "--enable", "--disable"}, flag):
			l.override = flag
		case !hasCommand && !strings.HasPrefix(flag, "-"):
			hasCommand, l.role = true, roleOf(args[i])
		}
	}
	return l
}

func takesValue(flag string) bool {
	return slices.Contains([]string{
		"-c", "--config", "--enable", "--disable", "--remote", "--remote-auth-token-env", "--env", "-i", "--image", "-m", "--model",
		"--local-provider", "-p", "--profile", "-s", "--sandbox", "-C", "--cd", "--add-dir", "-a", "--ask-for-approval",
	}, flag)
}

func roleOf(command string) role {
	switch command {
	case "app-server", "remote-control":
		return server
	case "exec", "e", "review", "queue", "login", "logout", "mcp", "plugin", "update", "doctor", "sandbox", "debug",
		"archive", "unarchive", "delete", "exec-server", "features":
		return oneShot
	}
	return interactive
}

// parentCodex returns the nearest Codex that this process descends from. For a
// hook that is the thread's host. If none is visible, the pid is 0.
func parentCodex() (proc.Info, role) {
	for p := range proc.Ancestors(os.Getpid()) {
		if l, isCodex := commandLineOf(p.PID); isCodex {
			return p, l.role
		}
	}
	return proc.Info{}, server
}

// A terminal is an interactive Codex process.
type terminal struct {
	PID     int    `json:"pid"`
	Started string `json:"started"`
	// TempLock is a file that the process removes when the user quits it, and leaves
	// behind when a signal ends it. It is "" if it is not known.
	TempLock string `json:"scratch,omitempty"`
	// Override is [commandLine.override].
	Override string `json:"override,omitempty"`
}

func (t terminal) session(id string) tick.Session {
	return tick.Session{ID: id, PID: t.PID, Started: t.Started}
}

func (t terminal) alive() bool {
	_, err := proc.Find(t.PID, t.Started)
	return err == nil
}

func (t terminal) crashed() bool { return !t.alive() && files.Exists(t.TempLock) }

// terminals lists the interactive processes of this home that were started for dir.
func (h home) terminals(dir string) []terminal {
	var found []terminal
	for _, pid := range proc.PIDs() {
		l, isCodex := commandLineOf(pid)
		if !isCodex || l.role != interactive {
			continue
		}
		if !filepath.IsAbs(l.dir) {
			l.dir = filepath.Join(proc.WorkingDir(pid), l.dir)
		}
		if !files.Same(l.dir, dir) {
			continue
		}
		if p, err := proc.Lookup(pid); err == nil {
			if t := h.terminal(p); t.TempLock != "" {
				found = append(found, t)
			}
		}
	}
	return found
}

func (h home) terminal(p proc.Info) terminal {
	l, _ := commandLineOf(p.PID)
	t := terminal{PID: p.PID, Started: p.Started, Override: l.override}
	if locks, _ := openLocks(p.PID, h.path("tmp")); len(locks) > 0 {
		t.TempLock = locks[0]
	}
	return t
}

// clients lists the terminals for dir that leave their threads to the daemon.
func (h home) clients(dir string) []terminal {
	return slices.DeleteFunc(h.terminals(dir), func(t terminal) bool {
		ids, _ := h.hosted(t.PID)
		return len(ids) > 0
	})
}

// hosted lists the threads that a process runs.
func (h home) hosted(pid int) (ids []string, err error) {
	locks, err := openLocks(pid, h.locks())
	for _, path := range locks {
		if id := strings.TrimSuffix(filepath.Base(path), ".lock"); isThreadID(id) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// openLocks lists the lock files under dir that a process has open.
func openLocks(pid int, dir string) ([]string, error) {
	paths, err := proc.OpenFiles(pid)
	return slices.DeleteFunc(paths, func(path string) bool {
		return !strings.HasPrefix(path, dir+"/") || !strings.HasSuffix(path, ".lock")
	}), err
}

// Package pane lets a harness reach a conversation through tmux. It stores the
// location of a pane in a [tick.Address], under keys that start with "tmux".
//
// An address may be wrong, since a process inherits its variables from wherever it
// was started. [wake.Tmux] verifies it before every key.
package pane

import (
	"context"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// RouteName is the name of the route in settings.
const RouteName = "tmux"

const (
	keyProgram = "tmux_program"
	keySocket  = "tmux_socket"
	keyPane    = "tmux_pane"
)

// Of returns the address of the pane that a process was started in.
func Of(pid int) tick.Address {
	env, _ := proc.Environ(pid) // a process that cannot be read gets no pane
	return FromEnviron(env)
}

// FromEnviron returns the address that an environment gives. Outside tmux it
// holds at most the program, which [Launch] can still use.
func FromEnviron(env launch.Env) tick.Address {
	a := tick.Address{}
	socket, server := parseServer(env.Get("TMUX"))
	if id := env.Get("TMUX_PANE"); filepath.IsAbs(socket) && id != "" {
		a[keySocket], a[keyPane] = socket, id
	}
	if program := env.Which("tmux"); program != "" {
		a[keyProgram] = program
	} else if running := proc.Program(server); filepath.Base(running) == "tmux" {
		a[keyProgram] = running
	}
	return a
}

// parseServer reads "socket,pid,session", where the socket may hold commas.
func parseServer(value string) (socket string, pid int) {
	fields := strings.Split(value, ",")
	last := len(fields) - 2
	if last < 1 {
		return "", 0
	}
	pid, _ = strconv.Atoi(fields[last])
	return strings.Join(fields[:last], ","), pid
}

// Route returns the route to owner's pane. Its Check gives [tick.NoRoute] if
// there is no pane, and [tick.NoProgram] if tmux is nowhere to be found.
func Route(owner tick.Owner, screen wake.ScreenReader) wake.Tmux {
	a := owner.Address
	return wake.Tmux{Program: program(a), Socket: a[keySocket], Pane: a[keyPane], Owner: owner.Session, Screen: screen}
}

// program prefers the user's own tmux: a service's PATH may lack it, or lead to
// a version that the server refuses.
func program(a tick.Address) string {
	if path, err := exec.LookPath(a[keyProgram]); err == nil {
		return path
	}
	return "tmux"
}

// Attach returns the command that shows the pane at an address, or nil if there is none.
func Attach(a tick.Address) *exec.Cmd {
	if a[keySocket] == "" {
		return nil
	}
	cmd := exec.Command(program(a), "-S", a[keySocket], "attach-session", "-t", a[keyPane])
	cmd.Env = launch.Env(cmd.Environ()).Without("TMUX") // the caller may be in another server
	return cmd
}

// IsPlaceholder reports whether an input box holds nothing but one bracketed
// placeholder for a paste, which starts with prefix.
func IsPlaceholder(input, prefix string) bool {
	return strings.HasPrefix(input, prefix) && strings.Index(input, "]") == len(input)-1
}

// Capture returns what the pane at an address shows, or an empty screen. It does
// not verify who owns the pane, so it must not be used to decide that a key is
// safe.
func Capture(ctx context.Context, a tick.Address) wake.Screen {
	if a[keySocket] == "" {
		return wake.Screen{}
	}
	cmd := exec.CommandContext(ctx, program(a), "-u", "-S", a[keySocket], "capture-pane", "-p", "-e", "-t", a[keyPane])
	cmd.WaitDelay = time.Second // a frozen server holds the pipe open
	rows, _ := cmd.Output()
	return wake.Screen{Lines: wake.ParseLines(string(rows))}
}

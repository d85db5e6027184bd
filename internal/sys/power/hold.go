// Package power keeps the machine from sleeping, and reads when a Mac would.
//
// It cannot stop the sleep that a closed lid or a flat battery brings, and on a
// Mac it holds only on mains power. Nothing here has run on a Mac.
package power

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"

	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// An Inhibitor is a program that keeps the machine awake for as long as it runs.
// It ends with this process, however that ends.
type Inhibitor struct {
	argv []string
	// echoes is set if it repeats its input once it holds the machine, and not before.
	echoes bool
	fix    string // for a refusal
}

// InhibitorFor returns the inhibitor of an operating system, as runtime.GOOS names it.
func InhibitorFor(system string) Inhibitor {
	if system == "darwin" {
		return Inhibitor{
			argv: []string{"caffeinate", "-s", "-w", strconv.Itoa(os.Getpid())},
			fix:  "turn sleep off with `sudo pmset -c sleep 0`",
		}
	}
	return Inhibitor{
		argv:   []string{"systemd-inhibit", "--what=sleep", "--who=agent-watchdog", "--why=keep_awake is set", "cat"},
		echoes: true,
		fix:    "with nobody logged in, polkit must allow this account org.freedesktop.login1.inhibit-block-sleep",
	}
}

// Name is that of the program.
func (i Inhibitor) Name() string { return i.argv[0] }

// Hold keeps the machine awake until ctx ends, and calls held once it does. It
// returns sooner only with the reason why it cannot.
func (i Inhibitor) Hold(ctx context.Context, held func()) error {
	program, err := command.StartPeer(exec.Command(i.argv[0], i.argv[1:]...))
	if err != nil {
		return fault.New("%w", err).Try("install %s, or remove keep_awake", i.Name())
	}
	defer context.AfterFunc(ctx, func() { program.Stop(0) })()
	if !i.echoes || echoes(program) {
		held()
	}
	if err = program.Err(); ctx.Err() != nil {
		return nil
	}
	return fault.New("%w", cmp.Or(err, errors.New(i.Name()+" has ended"))).Try("%s", i.fix)
}

func echoes(program *command.Peer) bool {
	_, _ = io.WriteString(program.Stdin, "\n") // if it has ended, the read fails too
	_, err := bufio.NewReader(program.Stdout).ReadString('\n')
	return err == nil
}

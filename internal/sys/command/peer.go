package command

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/redact"
)

// A Peer is a program that we talk with over its standard input and output. It leads a
// process group, which ends with it, and also if this process does.
type Peer struct {
	Stdin  io.WriteCloser
	Stdout io.Reader

	pid    int
	name   string
	stderr tail
	err    error
	done   chan struct{}
}

// drainTime is how long output may go on after the program has ended, from a
// grandchild that has left its group.
const drainTime = time.Second

// StartPeer starts cmd, whose standard files must not be set.
func StartPeer(cmd *exec.Cmd) (*Peer, error) {
	p := &Peer{name: cmd.Args[0], stderr: tail{limit: maxStderr}, done: make(chan struct{})}
	stdout, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = w, &p.stderr, drainTime
	cmd.Env, cmd.SysProcAttr = withoutServiceVariables(cmd.Environ()), &syscall.SysProcAttr{Setpgid: true}
	if p.Stdin, err = cmd.StdinPipe(); err == nil {
		orphans.tell("\n")
		err = cmd.Start()
	}
	if err != nil {
		stdout.Close()
		return nil, err
	}
	p.Stdout, p.pid = stdout, cmd.Process.Pid
	orphans.guard(p.pid)
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
		_ = syscall.Kill(-p.pid, syscall.SIGKILL) // what is left of its group
		orphans.release(p.pid)
		_ = stdout.SetReadDeadline(time.Now().Add(drainTime))
	}()
	return p, nil
}

// Stop closes the program's input, and kills it unless it then ends within grace.
func (p *Peer) Stop(grace time.Duration) {
	_ = p.Stdin.Close()
	select {
	case <-p.done:
	case <-time.After(grace):
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
		<-p.done
	}
}

// Err waits for the program to end, and says how it has if that was in failure.
func (p *Peer) Err() error {
	if <-p.done; p.err == nil {
		return nil
	}
	if said := redact.Output(p.stderr.line(), ""); said != "" {
		return fmt.Errorf("%s: %w: %w", p.name, p.err, Stderr(said))
	}
	return fmt.Errorf("%s: %w", p.name, p.err)
}

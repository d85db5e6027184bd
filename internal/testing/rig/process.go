package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Status         int // -1 after a signal
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\nstdout:\n%s\nstderr:\n%s", r.Status, r.Stdout, r.Stderr)
}

// Command returns a command that will run in the sandbox. Adjust it, then give
// it to [Sandbox.StartCommand].
func (s *Sandbox) Command(name string, args ...string) *exec.Cmd {
	s.tb.Helper()
	cmd := exec.Command(s.resolve(name), args...)
	cmd.Dir, cmd.Env = s.Work, s.Environ()
	// Without a session of its own it could open the user's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// Run runs a program to its end.
func (s *Sandbox) Run(name string, args ...string) Result {
	s.tb.Helper()
	return s.RunInput("", name, args...)
}

// RunInput is [Sandbox.Run] with text on standard input.
func (s *Sandbox) RunInput(input, name string, args ...string) Result {
	s.tb.Helper()
	cmd := s.Command(name, args...)
	cmd.Stdin = strings.NewReader(input)
	p := s.spawn(cmd)
	defer p.Kill()
	return p.Wait()
}

// Must runs a program that has to succeed, and returns its standard output.
func (s *Sandbox) Must(name string, args ...string) string {
	s.tb.Helper()
	r := s.Run(name, args...)
	if r.Status != 0 {
		s.tb.Fatalf("%s %q: %v", name, args, r)
	}
	return r.Stdout
}

// A Process is a program running in the background.
type Process struct {
	PID int

	sandbox        *Sandbox
	cmd            *exec.Cmd
	stdout, stderr string // files: a pipe would stay open while any detached child lives
	done           chan struct{}
}

// Start runs a program in the background. It is killed when the test ends, and
// a failed test shows its output.
func (s *Sandbox) Start(name string, args ...string) *Process {
	s.tb.Helper()
	return s.StartCommand(s.Command(name, args...))
}

// StartCommand is [Sandbox.Start] for the result of [Sandbox.Command].
func (s *Sandbox) StartCommand(cmd *exec.Cmd) *Process {
	s.tb.Helper()
	p := s.spawn(cmd)
	s.tb.Cleanup(func() {
		p.Kill()
		if s.tb.Failed() {
			s.tb.Logf("output of %v:\n%s", p, p.Output())
		}
	})
	return p
}

func (s *Sandbox) spawn(cmd *exec.Cmd) *Process {
	s.tb.Helper()
	stdout, stderr := s.outputFile(), s.outputFile()
	defer stdout.Close()
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	s.must(cmd.Start())
	p := &Process{
		PID: cmd.Process.Pid, sandbox: s, cmd: cmd,
		stdout: stdout.Name(), stderr: stderr.Name(), done: make(chan struct{}),
	}
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		close(p.done)
	}()
	return p
}

func (s *Sandbox) outputFile() *os.File {
	s.tb.Helper()
	file, err := os.CreateTemp(s.Mkdir("output"), "")
	s.must(err)
	return file
}

func (p *Process) String() string {
	return fmt.Sprintf("%s %q (pid %d)", filepath.Base(p.cmd.Path), p.cmd.Args[1:], p.PID)
}

// Output returns the standard output so far, and then the standard error.
func (p *Process) Output() string { return p.sandbox.Read(p.stdout) + p.sandbox.Read(p.stderr) }

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	s := p.sandbox
	s.tb.Helper()
	s.Eventually(p.String()+" to end", func() bool { return !p.Running() })
	return Result{Stdout: s.Read(p.stdout), Stderr: s.Read(p.stderr), Status: p.cmd.ProcessState.ExitCode()}
}

// Signal sends a signal to the process, unless it has ended.
func (p *Process) Signal(signal os.Signal) {
	p.sandbox.tb.Helper()
	if err := p.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		p.sandbox.must(err)
	}
}

// Kill sends SIGKILL, and returns once the process is gone.
func (p *Process) Kill() {
	p.sandbox.tb.Helper()
	p.Signal(os.Kill)
	<-p.done
}

// WakeUps counts how often the process's threads have gone to sleep. It needs Linux.
func (p *Process) WakeUps() (total int) {
	count := regexp.MustCompile(`(?m)^voluntary_ctxt_switches:\s+(\d+)`)
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", p.PID))
	for _, thread := range threads {
		status, _ := os.ReadFile(thread) // it may have just ended
		if match := count.FindSubmatch(status); match != nil {
			n, _ := strconv.Atoi(string(match[1]))
			total += n
		}
	}
	return total
}

// Running is a process that is found by looking.
type Running struct {
	PID     int
	Command string
}

// Processes returns every process that has the sandbox's home, whoever started it. It needs Linux.
func (s *Sandbox) Processes() (found []Running) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		words := func(file string) []string {
			data, _ := os.ReadFile(filepath.Join(folder, file)) // it may have just ended
			return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
		}
		if slices.Contains(words("environ"), "HOME="+s.Home) {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			found = append(found, Running{pid, strings.Join(words("cmdline"), " ")})
		}
	}
	return found
}

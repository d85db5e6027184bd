package command

import (
	"os"
	"os/exec"
	"syscall"
)

// start starts cmd, whose standard files are all nil or an [os.File]. It gives up
// the descriptor that Linux keeps for a process, so that one which hangs costs none.
func start(cmd *exec.Cmd) (pid int, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	pid = cmd.Process.Pid
	return pid, cmd.Process.Release()
}

// wait reaps a process from [start]. The error is that of [exec.Cmd.Wait].
func wait(pid int) error {
	awaitExit(pid)
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	state, err := process.Wait()
	if err == nil && !state.Success() {
		return &exec.ExitError{ProcessState: state}
	}
	return err
}

// startHelper runs a shell script that reads input, for a job that must go on
// after we have ended. It ends when input has no writer left.
func startHelper(input *os.File, script string, args ...string) error {
	cmd := exec.Command("/bin/sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Stdin, cmd.Dir, cmd.Env = input, "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pid, err := start(cmd)
	if err == nil {
		go func() { _ = wait(pid) }()
	}
	return err
}

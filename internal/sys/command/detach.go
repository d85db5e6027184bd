package command

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

const maxLog = 1 << 20

// logScript appends its input to the file $1, a quarter of a MiB at most at a
// time, and sets the file aside once it has passed $2 bytes. A round that adds
// nothing means the end of the input or a full disk. The writer must survive that.
const logScript = `
umask 077
size() { echo $(($(wc -c <"$1"))); }
while
	[ "$(size "$1")" -le "$2" ] || { tail -c "$2" "$1" >"$1.old"; : >"$1"; }
	before=$(size "$1")
	dd bs=4096 count=64 >>"$1" && [ "$(size "$1")" -gt "$before" ]
do :; done
exec cat >/dev/null`

// Detach starts cmd in a session of its own, where it outlives us, and reaps it
// if it does not. Any output that cmd does not direct elsewhere goes to logPath.
//
// A log past 1 MiB is emptied, and its last MiB kept in logPath + ".old". That
// holds for as long as anything writes to it, whether or not we are running.
func Detach(cmd *exec.Cmd, logPath string) (pid int, err error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	log.Close()
	r, w, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer r.Close()
	defer w.Close()
	if err := startHelper(r, logScript, logPath, strconv.Itoa(maxLog)); err != nil {
		return 0, err
	}

	if cmd.Stdout == nil {
		cmd.Stdout = w
	}
	if cmd.Stderr == nil {
		cmd.Stderr = w
	}
	return detach(cmd)
}

// Spawn is [Detach] for a program whose standard output we read, for as long as we like.
func Spawn(cmd *exec.Cmd) (stdout *os.File, err error) {
	stdout, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	cmd.Stdout = w
	if _, err := detach(cmd); err != nil {
		stdout.Close()
		return nil, err
	}
	return stdout, nil
}

func detach(cmd *exec.Cmd) (pid int, err error) {
	cmd.Env = withoutServiceVariables(cmd.Environ())
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setpgid = true, false
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("start %s: %w", cmd.Path, err)
	}
	go func() { _ = cmd.Wait() }()
	return cmd.Process.Pid, nil
}

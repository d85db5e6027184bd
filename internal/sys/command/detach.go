package command

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	maxLog    = 1 << 20
	trimEvery = time.Minute
)

// Detach starts cmd in a session of its own, where it outlives us, and reaps
// it if it does not. Any output that cmd does not direct elsewhere is appended
// to logPath. The caller may read cmd.Process.Pid, and must not call Wait.
//
// A log past 1 MiB is emptied, and its last MiB kept in logPath + ".old". That
// is checked at the start, and once a minute while both we and cmd run.
func Detach(cmd *exec.Cmd, logPath string) error {
	log, err := os.OpenFile(logPath, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	trim(log)
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = log
	}
	cmd.Env = withoutServiceVariables(cmd.Environ())
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setpgid = true, false
	if err := cmd.Start(); err != nil {
		log.Close()
		return fmt.Errorf("start %s: %w", cmd.Path, err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	go func() {
		defer log.Close()
		for {
			select {
			case <-ended:
				return
			case <-time.After(trimEvery):
				trim(log)
			}
		}
	}()
	return nil
}

// trim bounds a log in place, because the child holds it open. The bound
// matters more than the copy, and neither is worth failing a start for.
func trim(log *os.File) {
	info, err := log.Stat()
	if err != nil || info.Size() <= maxLog {
		return
	}
	if end, err := io.ReadAll(io.NewSectionReader(log, info.Size()-maxLog, maxLog)); err == nil {
		_ = os.WriteFile(log.Name()+".old", end, 0o600)
	}
	_ = log.Truncate(0)
}

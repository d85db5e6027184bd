package proc

import (
	"context"
	"os"

	"golang.org/x/sys/unix"
)

// awaitExit returns nil when the process has ended. It waits on a pidfd in the
// runtime's poller, which costs no thread. It calls gone after opening the pidfd,
// because the pid may have been reused before that.
func awaitExit(ctx context.Context, pid int, gone func() bool) error {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return err
	}
	// PIDFD_NONBLOCK would need Linux 5.10.
	if err := unix.SetNonblock(fd, true); err != nil {
		unix.Close(fd)
		return err
	}
	pidfd := os.NewFile(uintptr(fd), "pidfd")
	defer pidfd.Close()
	if gone() {
		return nil
	}
	raw, err := pidfd.SyscallConn()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { pidfd.Close() })()
	return raw.Read(func(fd uintptr) (ended bool) {
		for {
			ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			if err != unix.EINTR {
				return ready > 0
			}
		}
	})
}

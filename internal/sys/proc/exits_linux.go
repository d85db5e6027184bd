package proc

import (
	"context"
	"os"

	"golang.org/x/sys/unix"
)

// A kernel waits for exits. Here each wait is a pidfd in the runtime's poller,
// so it costs no thread and there is nothing to share.
type kernel struct{}

func openKernel() (*kernel, error) { return &kernel{}, nil }

func (*kernel) close() {}

// await returns nil when the process has ended. It asks gone once it has hold
// of the pid, which until then may have passed to another process.
func (*kernel) await(ctx context.Context, pid int, gone func() bool) error {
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

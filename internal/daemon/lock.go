package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/service/unit"
)

// An instanceLock is the right to be a home's one daemon of a role. The lock is the
// right; the kernel takes it back however the process ends.
type instanceLock struct {
	lock     *flock.Flock
	listener *net.UnixListener
	socket   string
	bound    fs.FileInfo // the socket as we made it
	callers  chan net.Conn
	released chan struct{}

	home home.Dir
	role unit.Daemon
}

// handoverTime lets a daemon that has just been killed finish dying.
const handoverTime = time.Second

func acquireLock(ctx context.Context, h home.Dir, r unit.Daemon) (*instanceLock, error) {
	if err := files.MakeDir(h.Run(), 0o700); err != nil {
		return nil, err
	}
	c := &instanceLock{
		lock: flock.New(lockPath(h, r)), socket: socketPath(h, r),
		callers: make(chan net.Conn), released: make(chan struct{}), home: h, role: r,
	}
	if err := c.renew(ctx); err != nil {
		return nil, errors.Join(err, c.lock.Close())
	}
	return c, nil
}

// renew takes the lock and makes the socket, unless the files there are ours already.
func (c *instanceLock) renew(ctx context.Context) error {
	if !c.holds() {
		_ = c.lock.Close() // of a file that no rival would try
		ctx, cancel := context.WithTimeout(ctx, handoverTime)
		defer cancel()
		if _, err := c.lock.TryLockContext(ctx, handoverTime/50); errors.Is(err, context.DeadlineExceeded) {
			return fault.New("`%s run` is already running for %s", c.role, c.home).Try("one is enough; `%s status` shows it", c.role)
		} else if err != nil {
			return files.Explain(err)
		}
	}
	if there, err := os.Stat(c.socket); err == nil && os.SameFile(c.bound, there) {
		return nil
	}
	return files.Explain(c.listen())
}

func (c *instanceLock) listen() error {
	if err := os.Remove(c.socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	listener, err := atShortPath(c.socket, func(path string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: path})
	})
	if errno, ok := errors.AsType[syscall.Errno](err); ok && fault.Hint(err) == "" {
		return &fs.PathError{Op: "listen on", Path: c.socket, Err: errno} // and not on its short name
	} else if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	if c.listener != nil {
		_ = c.listener.Close()
	}
	c.listener = listener
	go c.accept(listener)
	if c.bound, err = os.Stat(c.socket); err != nil {
		return err
	}
	// This tells the peer that we listen. The socket alone may not, since kqueue cannot watch one.
	now := time.Now()
	return errors.Join(os.Chmod(c.socket, 0o600), os.Chtimes(c.lock.Path(), now, now))
}

// isLocked reports whether some process is the daemon. One that is starting meanwhile
// tries the lock again.
func isLocked(h home.Dir, r unit.Daemon) bool {
	lock := flock.New(lockPath(h, r), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// release removes the socket, so one that is left behind marks a crash.
func (c *instanceLock) release() {
	if c.holds() {
		_ = os.Remove(c.socket)
	}
	close(c.released)
	_ = c.listener.Close()
	_ = c.lock.Close()
}

// holds reports whether the lock is still the file that a rival would try.
func (c *instanceLock) holds() bool {
	ours, err := c.lock.Stat()
	if err != nil || !c.lock.Locked() {
		return false
	}
	there, err := os.Stat(c.lock.Path())
	return err == nil && os.SameFile(ours, there)
}

// accept passes callers to the loop until the listener is closed.
func (c *instanceLock) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(answerLimit / 4) // out of descriptors, for now
			continue
		}
		select {
		case c.callers <- conn:
		case <-c.released:
			_ = conn.Close()
		}
	}
}

// maxRequest is far above any request that our commands make.
const maxRequest = 64 << 10

// greet answers a caller, and serves its request if it makes one.
func greet(ctx context.Context, conn net.Conn, serve func(context.Context, json.RawMessage) any) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	encoder := json.NewEncoder(conn)
	var request json.RawMessage
	if encoder.Encode(greeting{PID: os.Getpid(), Inbox: true}) != nil ||
		json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&request) != nil || serve == nil {
		return
	}
	_ = encoder.Encode(serve(ctx, request)) // a caller that has left needs no reply
}

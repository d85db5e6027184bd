package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/service/unit"
)

// An instanceLock is the right to be a home's one daemon of a role. The lock is the
// right; the kernel takes it back however the process ends.
type instanceLock struct {
	lock     *flock.Flock
	listener *net.UnixListener
	socket   string
}

// handoverTime lets a daemon that has just been killed finish dying.
const handoverTime = time.Second

func acquireLock(ctx context.Context, h home.Dir, r unit.Daemon) (*instanceLock, error) {
	if err := h.Make(); err != nil {
		return nil, err
	}
	c := &instanceLock{lock: flock.New(lockPath(h, r)), socket: socketPath(h, r)}
	ctx, cancel := context.WithTimeout(ctx, handoverTime)
	defer cancel()
	if _, err := c.lock.TryLockContext(ctx, handoverTime/50); errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.New("`%s run` is already running for %s", r, h).Try("one is enough; `%s status` shows it", r)
	} else if err != nil {
		return nil, err
	}
	err := os.Remove(c.socket)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		c.listener, err = atShortPath(c.socket, func(path string) (*net.UnixListener, error) {
			return net.ListenUnix("unix", &net.UnixAddr{Name: path})
		})
	}
	if err == nil {
		c.listener.SetUnlinkOnClose(false)
		err = os.Chmod(c.socket, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, c.lock.Close())
	}
	return c, nil
}

// release removes the socket, so one that is left behind marks a crash.
func (c *instanceLock) release() {
	if c.holds() {
		_ = os.Remove(c.socket)
	}
	_ = c.listener.Close()
	_ = c.lock.Close()
}

// holds reports whether the lock is still the file that a rival would try.
func (c *instanceLock) holds() bool {
	ours, err := c.lock.Stat()
	if err != nil {
		return false
	}
	there, err := os.Stat(c.lock.Path())
	return err == nil && os.SameFile(ours, there)
}

// accept passes callers to the loop until the lock is released.
func (c *instanceLock) accept(ctx context.Context, callers chan<- net.Conn) {
	for {
		conn, err := c.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(answerLimit / 4) // out of descriptors, for now
			continue
		}
		select {
		case callers <- conn:
		case <-ctx.Done():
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
	if encoder.Encode(greeting{PID: os.Getpid()}) != nil ||
		json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&request) != nil || serve == nil {
		return
	}
	_ = encoder.Encode(serve(ctx, request)) // a caller that has left needs no reply
}

package daemon

import (
	"net"
	"testing"
	"testing/synctest"

	"github.com/gofrs/flock"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/service/unit"
)

// A socket whose queue is full on macOS answers just as one that a crash has left.
func TestADaemonThatRefusesCallersAndHoldsItsLockIsFrozen(t *testing.T) {
	h := home.Dir(t.TempDir())
	if err := h.Make(); err != nil {
		t.Fatal(err)
	}
	listener, err := atShortPath(socketPath(h, unit.Watchdog), func(path string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: path})
	})
	if err != nil {
		t.Fatal(err)
	}
	listener.SetUnlinkOnClose(false)
	listener.Close()

	synctest.Test(t, func(t *testing.T) {
		lock := flock.New(lockPath(h, unit.Watchdog))
		if err := lock.Lock(); err != nil {
			t.Fatal(err)
		}
		if got := Ask(t.Context(), h, unit.Watchdog); got != Frozen {
			t.Errorf("with its lock held it is %s", got)
		}
		lock.Close()
		if got := Ask(t.Context(), h, unit.Watchdog); got != Down {
			t.Errorf("with its lock free it is %s", got)
		}
	})
}

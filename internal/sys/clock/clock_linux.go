package clock

import (
	"context"
	"errors"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/tick"
)

// watch calls jumped for each jump from now on.
func watch(ctx context.Context, jumped func()) {
	timer, err := openTimer()
	if err != nil { // as in some sandboxes
		go pollForJumps(ctx, tick.Now(), tick.Now, jumped)
		return
	}
	context.AfterFunc(ctx, func() { timer.Close() })
	go func() {
		var expiries [8]byte
		for {
			if _, err := timer.Read(expiries[:]); !errors.Is(err, unix.ECANCELED) {
				break
			}
			jumped()
		}
		pollForJumps(ctx, tick.Now(), tick.Now, jumped)
	}()
}

// openTimer returns a timer that never expires. One read of it fails with
// ECANCELED each time the wall clock is set, which a resume also does.
func openTimer() (*os.File, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_REALTIME, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	never := unix.ItimerSpec{Value: unix.NsecToTimespec(math.MaxInt64)}
	if err := unix.TimerfdSettime(fd, unix.TFD_TIMER_ABSTIME|unix.TFD_TIMER_CANCEL_ON_SET, &never, nil); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "timerfd"), nil
}

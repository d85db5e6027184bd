package tick

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// LockSuffix ends the name of the lock file, which lies beside the folder.
const LockSuffix = ".lock"

// lockPatience is far longer than any one holder needs, unless it is frozen.
const lockPatience = 10 * time.Second

// ErrLockStuck is wrapped in the error for a lock whose holder gets nothing done.
var ErrLockStuck = fmt.Errorf("another process has held it for %s", Span(lockPatience))

// Touch tells whoever watches the parent folder to look at this agent again.
func (st Store) Touch() {
	now := time.Now()
	_ = os.Chtimes(st.Dir+LockSuffix, now, now) // a hint: watchers also look at their deadlines
}

func (st Store) locked(ctx context.Context, do func() error) error {
	lock := flock.New(st.Dir + LockSuffix)
	if err := acquire(ctx, lock); errors.Is(err, fs.ErrNotExist) {
		return ErrNotArmed
	} else if err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	return do()
}

// acquire waits behind any number of others, for as long as they touch the lock
// to show their work. It slows down, or a crowd would starve the holder.
func acquire(ctx context.Context, lock *flock.Flock) error {
	const longestPause = 16 * time.Millisecond
	var touched time.Time
	for pause, since := time.Millisecond, time.Now(); ; pause = min(2*pause, longestPause) {
		if got, err := lock.TryLock(); got || err != nil {
			return err
		}
		if info, err := os.Stat(lock.Path()); err == nil && !info.ModTime().Equal(touched) {
			touched, since = info.ModTime(), time.Now()
		} else if time.Since(since) >= lockPatience {
			return ErrLockStuck
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

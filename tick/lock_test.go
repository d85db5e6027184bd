package tick_test

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"

	"github.com/heartbeat/heartbeat/tick"
)

func TestAWriterWaitsBehindACrowdAndNotBehindAFrozenProcess(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(tick.Store)
		want      error
	}{
		"others get their work done": {tick.Store.Touch, nil},
		"the holder is frozen":       {func(tick.Store) {}, tick.ErrLockStuck},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store := tick.Store{Dir: filepath.Join(t.TempDir(), "brian")}
				others := flock.New(store.Dir + tick.LockSuffix)
				if err := others.Lock(); err != nil {
					t.Fatal(err)
				}
				done := make(chan error, 1)
				go func() {
					done <- store.Rebuild(t.Context(), "brian", func(s *tick.State, _ bool) error {
						s.Arm("amber-owl", tick.Now())
						return nil
					})
				}()
				for range 30 {
					time.Sleep(time.Second)
					test.meanwhile(store)
				}
				others.Close()
				if err := <-done; !errors.Is(err, test.want) {
					t.Errorf("after half a minute: %v, want %v", err, test.want)
				}
			})
		})
	}
}

package daemon

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPathThatBlocksIsOpenedOnceAndWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int32
		consent := make(chan struct{})
		o := newOpener(func(path string) {
			if path == "Documents" {
				asked.Add(1)
				<-consent
			}
		})
		expect := func(ctx context.Context, want string, wait time.Duration, paths ...string) {
			t.Helper()
			start := time.Now()
			if got := o.blocked(ctx, paths); got != want || time.Since(start) != wait {
				t.Errorf("%q gives %q after %v, want %q after %v", paths, got, time.Since(start), want, wait)
			}
		}

		stopping, stop := context.WithTimeout(t.Context(), time.Second)
		defer stop()
		expect(stopping, "Documents", time.Second, "Documents")
		expect(t.Context(), "Documents", openLimit-time.Second, "room", "Documents")
		expect(t.Context(), "Documents", 0, "Documents")
		expect(t.Context(), "", 0, "room")
		if n := asked.Load(); n != 1 {
			t.Errorf("it was opened %d times", n)
		}

		close(consent)
		synctest.Wait()
		expect(t.Context(), "", 0, "room", "Documents")
	})
}

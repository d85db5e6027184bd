package proc

import (
	"context"
	"errors"
	"os"
	"runtime/pprof"
	"strconv"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func newExits(t *testing.T) *Exits {
	t.Helper()
	exits := NewExits()
	t.Cleanup(exits.Close)
	return exits
}

func nextExit(t *testing.T, exits *Exits) string {
	t.Helper()
	select {
	case key := <-exits.C():
		return key
	case <-time.After(time.Minute):
		t.Fatal("no exit was reported")
		return ""
	}
}

func TestOnlyTheCurrentWatchReportsAndOnlyOnce(t *testing.T) {
	exits, first, second := newExits(t), spawn(t), spawn(t)
	expect := func(want string) {
		t.Helper()
		if got := nextExit(t, exits); got != want {
			t.Fatalf("reported %q, want %q", got, want)
		}
	}
	for _, key := range []string{"kept", "forgotten", "replaced"} {
		exits.Watch(key, first.PID, first.Started)
	}
	exits.Watch("forgotten", 0, "")
	exits.Watch("replaced", second.PID, second.Started)
	exits.Watch("no process", 0, "")

	exits.Watch("reused", second.PID, "another start")
	expect("reused")
	signal(t, first, syscall.SIGKILL)
	expect("kept")
	exits.Watch("kept", first.PID, first.Started)
	exits.Watch("late", first.PID, first.Started)
	expect("late")
	signal(t, second, syscall.SIGKILL)
	expect("replaced")
}

func TestTheKernelTellsOfAnExitWithoutPolling(t *testing.T) {
	child := spawn(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	killed := false
	err := awaitExit(ctx, child.PID, func() bool {
		if killed {
			_, err := Lookup(child.PID)
			return err != nil
		}
		killed = true
		signal(t, child, syscall.SIGKILL)
		return false
	})
	if _, found := Lookup(child.PID); err != nil || !errors.Is(found, ErrGone) {
		t.Errorf("await = %v, then Lookup = %v", err, found)
	}
}

func TestWatchesCostNoThreadsAndLeaveNoDescriptors(t *testing.T) {
	const watches = 200
	descriptors := func() int {
		open, err := os.ReadDir("/dev/fd")
		if err != nil {
			rig.Skip(t, "needs a readable /dev/fd")
		}
		return len(open)
	}
	child, other := spawn(t), spawn(t)
	_ = awaitExit(t.Context(), child.PID, func() bool { return true }) // on macOS, the first wait opens a queue that stays
	before, threads := descriptors(), pprof.Lookup("threadcreate").Count()
	exits := newExits(t)
	for i := range watches {
		exits.Watch(strconv.Itoa(i), child.PID, child.Started)
		exits.Watch("other "+strconv.Itoa(i), other.PID, other.Started)
	}
	signal(t, child, syscall.SIGKILL)
	for range watches {
		if _, err := strconv.Atoi(nextExit(t, exits)); err != nil {
			t.Fatal(err)
		}
		if _, err := Lookup(child.PID); !errors.Is(err, ErrGone) {
			t.Fatalf("reported while Lookup = %v", err)
		}
	}
	if grown := pprof.Lookup("threadcreate").Count() - threads; grown >= watches {
		t.Errorf("%d more threads", grown)
	}
	exits.Close()
	rig.Eventually(t, "the descriptors to close", func() bool { return descriptors() <= before })
}

func TestPollingEndsWithTheProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		end := time.Now().Add(time.Hour)
		clock.Poll(t.Context(), pollEvery, func() bool { return time.Now().After(end) })
		if late := time.Since(end); late <= 0 || late > pollEvery {
			t.Errorf("returned %v after the end", late)
		}
	})
}

package clock

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// A real jump needs a machine of its own. This shows that the kernel was asked
// for one, and that waiting for it takes no thread.
func TestTheTimerWaitsForTheClockToBeSet(t *testing.T) {
	timer, err := openTimer()
	if err != nil {
		t.Fatal(err)
	}
	defer timer.Close()
	if err := timer.SetReadDeadline(time.Now().Add(time.Millisecond)); err != nil {
		t.Fatalf("not in the runtime's poller: %v", err)
	}
	if _, err := timer.Read(make([]byte, 8)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("Read = %v", err)
	}
	info, err := os.ReadFile(fmt.Sprintf("/proc/self/fdinfo/%d", timer.Fd()))
	if !strings.Contains(string(info), "clockid: 0\n") || !strings.Contains(string(info), "settime flags: 03\n") {
		t.Errorf("the timer is %s, %v", info, err)
	}
}

package rig

import (
	"errors"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func TestSandboxInheritsNothing(t *testing.T) {
	t.Setenv("OUTSIDE", "1")
	s := New(t)
	r := s.RunInput("in", "sh", "-c", `cat; echo " $OUTSIDE$HOME $PWD"; echo oops >&2; exit 3`)
	if want := (Result{"in " + s.Home + " " + s.Work + "\n", "oops\n", 3}); r != want {
		t.Errorf("got %v\nwant %v", r, want)
	}
}

func TestProcessEndsWithItsTest(t *testing.T) {
	var p *Process
	t.Run("start", func(t *testing.T) { p = New(t).Start("sleep", "1000") })
	if err := syscall.Kill(p.PID, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the process is still there: %v", err)
	}
}

func TestNamespacesHaveOnlyLoopbackAndReapOrphans(t *testing.T) {
	if errNotIsolated != nil {
		Skip(t, "%v", errNotIsolated)
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if up, loopback := i.Flags&net.FlagUp != 0, i.Flags&net.FlagLoopback != 0; up != loopback {
			t.Errorf("interface %s is %v", i.Name, i.Flags)
		}
	}
	if self, _ := os.Readlink("/proc/self"); os.Getppid() != 1 || self != strconv.Itoa(os.Getpid()) {
		t.Errorf("pid %d has parent %d, and /proc calls it %s", os.Getpid(), os.Getppid(), self)
	}

	s := New(t)
	orphan := strings.TrimSpace(s.Must("sh", "-c", "sleep 0.1 & echo $!"))
	s.Eventually("the orphan to be reaped", func() bool { return !s.Exists("/proc/" + orphan) })
}

func TestPaneTakesKeysInTheSandboxEnvironment(t *testing.T) {
	s := New(t)
	s.Tmux()
	s.Setenv("LATE", "set after the server started")
	pane := s.Pane("sh")
	pane.Type(`echo "$$ $LATE"`)
	pane.Press("Enter")
	pane.WaitScreen(strconv.Itoa(pane.PID()) + " set after the server started")
}

package rig

import (
	"errors"
	"strconv"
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

func TestPaneTakesKeysInTheSandboxEnvironment(t *testing.T) {
	s := New(t)
	s.Tmux()
	s.Setenv("LATE", "set after the server started")
	pane := s.Pane("sh")
	pane.Type(`echo "$$ $LATE"`)
	pane.Press("Enter")
	pane.WaitScreen(strconv.Itoa(pane.PID()) + " set after the server started")
}

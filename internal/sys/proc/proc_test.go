package proc

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// spawn starts a child that is not reaped until the test ends. Its name would
// confuse a careless reader of the process table.
func spawn(t *testing.T) Info {
	t.Helper()
	program := filepath.Join(t.TempDir(), "a) Z 1 (b")
	if err := os.Symlink("/bin/sleep", program); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(program)
	cmd.Args = []string{"sleep", "600"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	info, err := Lookup(cmd.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func signal(t *testing.T, p Info, sig syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(p.PID, sig); err != nil {
		t.Fatal(err)
	}
}

func TestAProcessRunsStopsAndEnds(t *testing.T) {
	child := spawn(t)
	if child.Parent != os.Getpid() || child.Stopped {
		t.Errorf("child = %+v", child)
	}
	rig.Eventually(t, "its arguments", func() bool {
		args, _ := Args(child.PID)
		return slices.Equal(args, []string{"sleep", "600"})
	})
	signal(t, child, syscall.SIGSTOP)
	rig.Eventually(t, "it to stop", func() bool {
		info, _ := Find(child.PID, child.Started)
		return info.Stopped
	})
	signal(t, child, syscall.SIGKILL)
	rig.Eventually(t, "the zombie to count as gone", func() bool {
		_, err := Lookup(child.PID)
		return errors.Is(err, ErrGone)
	})
}

func TestAReusedOrImpossiblePidIsGone(t *testing.T) {
	for _, pid := range []int{os.Getpid(), 0, -1, 1 << 30} {
		if _, err := Find(pid, "another start"); !errors.Is(err, ErrGone) {
			t.Errorf("Find(%d) = %v", pid, err)
		}
	}
}

func TestAncestorsStartAtTheParent(t *testing.T) {
	chain := slices.Collect(Ancestors(spawn(t).PID))
	if len(chain) < 2 || chain[0].PID != os.Getpid() || chain[1].PID != os.Getppid() {
		t.Errorf("ancestors = %+v", chain)
	}
	if chain := slices.Collect(Ancestors(1 << 30)); chain != nil {
		t.Errorf("ancestors of no process = %+v", chain)
	}
}

func TestInFindsAProcessByItsFolderAndShowsItsEnvironment(t *testing.T) {
	cmd := exec.Command("sleep", "1000")
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PWD=" + cmd.Dir, "WORDS=a b=c"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	if found := In(cmd.Dir); len(found) != 1 || found[0].PID != cmd.Process.Pid {
		t.Errorf("found %v, want only process %d", found, cmd.Process.Pid)
	}
	if got := Program(cmd.Process.Pid); !files.Same(got, cmd.Path) {
		t.Errorf("it runs %q, want %s", got, cmd.Path)
	}
	rig.Eventually(t, "the environment, which is set late in exec", func() bool {
		env, _ := Environ(cmd.Process.Pid)
		return slices.Equal(env, cmd.Env)
	})
}

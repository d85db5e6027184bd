package command

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/proc"
)

func script(t *testing.T, text string) Command {
	t.Helper()
	return Command{Argv: []string{"sh", "-c", text}, Dir: t.TempDir()}
}

func write(t *testing.T, path, text string, mode fs.FileMode) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitLine returns the text of a file once it ends in a newline.
func awaitLine(t *testing.T, dir, name string) string {
	t.Helper()
	var text []byte
	eventually(t, name, func() bool {
		text, _ = os.ReadFile(filepath.Join(dir, name))
		return strings.HasSuffix(string(text), "\n")
	})
	return strings.TrimSpace(string(text))
}

func TestArgumentsAndInputStayText(t *testing.T) {
	const text = "$HOME; `id` *"
	if got, err := (Command{Argv: []string{"printf", "%s", text}}).Output(t.Context()); got != text || err != nil {
		t.Errorf("printf gave %q, %v", got, err)
	}
	long := strings.Repeat(text, 20_000)
	if got, err := (Command{Argv: []string{"cat"}, Stdin: long}).Output(t.Context()); got != long || err != nil {
		t.Errorf("cat gave %d of %d bytes, %v", len(got), len(long), err)
	}
	if _, err := (Command{Argv: []string{"true"}, Stdin: long}).Output(t.Context()); err != nil {
		t.Errorf("unread input: %v", err)
	}
}

func TestARelativeProgramStartsAtDir(t *testing.T) {
	c := Command{Argv: []string{"./hello"}, Dir: t.TempDir()}
	write(t, filepath.Join(c.Dir, "hello"), "#!/bin/sh\nls", 0o700)
	if got, err := c.Output(t.Context()); got != "hello\n" || err != nil || c.Find() != nil {
		t.Errorf("Run = %q, %v; Find = %v", got, err, c.Find())
	}
}

func TestServiceVariablesAreWithheld(t *testing.T) {
	t.Setenv("NOTIFY_SOCKET", "@ours")
	t.Setenv("WATCHDOG_USEC", "1")
	t.Setenv("INHERITED", "a")
	c := script(t, `echo "$NOTIFY_SOCKET$WATCHDOG_USEC$INHERITED$ADDED"`)
	c.Env = []string{"ADDED=b"}
	if got, err := c.Output(t.Context()); got != "ab\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAFailureNamesTheStatusAndTheEndOfStderr(t *testing.T) {
	out, err := script(t, `yes | head -c 3000000; yes | head -c 99999 >&2; printf '\033last\nwords' >&2; exit 3`).Output(t.Context())
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 {
		t.Fatalf("error = %v", err)
	}
	if text := err.Error(); !strings.HasPrefix(text, "sh: exit status 3: ") || !strings.HasSuffix(text, "y last words") || len(text) > 2*maxStderr {
		t.Errorf("error = %q", text)
	}
	if len(out) != maxStdout {
		t.Errorf("kept %d bytes", len(out))
	}
}

func TestWhatCannotStartSaysWhy(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "plain"), "", 0o600)
	for _, tc := range []struct {
		command    Command
		want, hint string
		notFound   bool
	}{
		{Command{}, "empty", "", false},
		{Command{Argv: []string{"no-such-program"}}, "no-such-program: program not found", "install", true},
		{Command{Argv: []string{"echo hello"}}, "not found", "no shell", true},
		{Command{Argv: []string{"./absent"}, Dir: dir}, "absent: program not found", "install", true},
		{Command{Argv: []string{"./plain"}, Dir: dir}, "permission denied", "chmod", false},
		{Command{Argv: []string{"true"}, Dir: dir + "/absent"}, "no such folder", "", false},
	} {
		_, ran := tc.command.Output(t.Context())
		for _, err := range []error{ran, tc.command.Find()} {
			if err == nil || !strings.Contains(err.Error(), tc.want) || errors.Is(err, exec.ErrNotFound) != tc.notFound {
				t.Errorf("%v: error = %v, want %q", tc.command, err, tc.want)
			}
			if e, ok := errors.AsType[*programError](err); ok != (tc.hint != "") || ok && !strings.Contains(e.Hint(), tc.hint) {
				t.Errorf("%v: no hint with %q", tc.command, tc.hint)
			}
		}
	}
}

func TestATimeOutIsNamed(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := Command{Argv: []string{"sleep", "600"}}.Output(ctx)
	if !errors.Is(err, context.DeadlineExceeded) || err.Error() != "sleep: timed out" {
		t.Errorf("error = %v", err)
	}
}

func TestCancellingKillsTheWholeGroup(t *testing.T) {
	c := script(t, `sleep 600 & echo $! >pid; wait`)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		_, err := c.Output(ctx)
		done <- err
	}()
	pid, _ := strconv.Atoi(awaitLine(t, c.Dir, "pid"))
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
	eventually(t, "the grandchild to end", func() bool {
		_, err := proc.Lookup(pid)
		return errors.Is(err, proc.ErrGone)
	})
}

func TestBackgroundWorkOutlivesTheCaller(t *testing.T) {
	if dir := os.Getenv("COMMAND_DIR"); dir != "" {
		const work = `(while [ -e hold ]; do sleep 0.01; done; head -c 999999 /dev/zero && echo >&2 && echo >survived) & echo started`
		if got, err := (Command{Argv: []string{"sh", "-c", work}, Dir: dir}).Output(t.Context()); got != "started\n" || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
		return
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "hold"), "", 0o600)
	caller := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	caller.Env = append(os.Environ(), "COMMAND_DIR="+dir)
	if out, err := caller.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	os.Remove(filepath.Join(dir, "hold"))
	awaitLine(t, dir, "survived")
}

func TestDetachGivesASessionALogAndAReaper(t *testing.T) {
	t.Setenv("NOTIFY_SOCKET", "@ours")
	dir := t.TempDir()
	log := filepath.Join(dir, "log")
	write(t, log, strings.Repeat("x", 2*maxLog)+"end\n", 0o600)
	cmd := exec.Command("sh", "-c", `echo "hello$NOTIFY_SOCKET" >&2; exec sleep 600`)
	pid, err := Detach(cmd, log)
	if err != nil {
		t.Fatal(err)
	}
	defer cmd.Process.Kill() //nolint:errcheck // for a test that fails early
	if session, err := unix.Getsid(pid); session != pid {
		t.Errorf("session of %d = %d, %v", pid, session, err)
	}
	eventually(t, "the log to start afresh", func() bool { return awaitLine(t, dir, "log") == "hello" })
	if old := awaitLine(t, dir, "log.old"); len(old) > maxLog || !strings.HasSuffix(old, "end") {
		t.Errorf("old log has %d bytes", len(old))
	}
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the zombie to go", func() bool { return unix.Kill(pid, 0) != nil })
}

package cmd

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// sessionStart makes the hook take the lock, write the lease and reply.
const sessionStart = `{"hook_event_name": "SessionStart", "session_id": "one", "source": "startup"}`

// A hookCall is one call from a harness, in a sandbox with the agent brian.
type hookCall struct {
	*exec.Cmd
	t   *testing.T
	box *rig.Sandbox
}

func (c hookCall) pipe() (r, w *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { r.Close(); w.Close() })
	return r, w
}

func (c hookCall) state(name string) string {
	return filepath.Join(c.box.HeartbeatHome(), "state", name)
}

func withInput(text string) func(hookCall) {
	return func(c hookCall) { c.Stdin = strings.NewReader(text) }
}

func withArgs(args ...string) func(hookCall) {
	return func(c hookCall) { c.Args = append(c.Args[:2], args...) }
}

func TestNothingMakesAHookFailOrHang(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		spoil func(hookCall)
		says  string // on the hook's standard error
	}{
		"no input":        {withInput(""), "not a JSON object"},
		"garbage":         {withInput("\x00\xff{]"), "not a JSON object"},
		"wrong shape":     {withInput(`{"hook_event_name": 7}`), "not a JSON object"},
		"deep input":      {withInput(strings.Repeat("[", 1<<20)), "not a JSON object"},
		"huge input":      {withInput(`{"prompt": "` + strings.Repeat("a", 20<<20)), "under 16 MiB"},
		"endless input":   {func(c hookCall) { c.Stdin, _ = c.pipe() }, "gave up"},
		"no arguments":    {withArgs(), "called for the harness"},
		"unknown flag":    {withArgs("claude-code", "--bogus"), "unknown flag"},
		"missing value":   {withArgs("claude-code", "--agent"), "needs an argument"},
		"help as a value": {withArgs("claude-code", "--agent", "-h"), "agent name"},
		"help and a flag": {withArgs("claude-code", "--bogus", "--help"), "unknown flag"},
		"unknown harness": {withArgs("emacs"), "called for the harness"},
		"removed agent":   {withArgs("claude-code", "--agent", "ada"), ""},
		"missing home":    {withArgs("claude-code", "--agent", "brian", "--home", "nowhere"), ""},
		"home is a file":  {withArgs("claude-code", "--agent", "brian", "--home", os.DevNull), "not a directory"},
		"no HOME":         {func(c hookCall) { c.Env = []string{} }, "cannot find the home folder"},
		"damaged lease":   {func(c hookCall) { c.box.Write(c.state("brian/lease.json"), "{") }, "damaged"},
		"held lock": {func(c hookCall) {
			lock := flock.New(c.state("brian.lock"))
			if err := lock.Lock(); err != nil {
				c.t.Fatal(err)
			}
			c.t.Cleanup(func() { lock.Close() })
		}, "heartbeat hook: "},
		"closed output": {func(c hookCall) {
			r, w := c.pipe()
			r.Close()
			c.Stdout, c.Stderr = w, w
		}, ""},
		"output that nobody reads": {func(c hookCall) {
			_, w := c.pipe()
			c.Args = append(c.Args, "--"+strings.Repeat("x", 100<<10)) // its complaint overfills a pipe
			c.Stdout, c.Stderr = w, w
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, command := range []string{"hook", "doorbell"} {
				box := newSandbox(t)
				box.Must("heartbeat", "add", "brian", "--harness", "claude-code")
				var stdout, stderr strings.Builder
				call := hookCall{box.Command("heartbeat", command, "claude-code", "--agent", "brian"), t, box}
				call.Stdin, call.Stdout, call.Stderr = strings.NewReader(sessionStart), &stdout, &stderr
				test.spoil(call)
				err := runPatiently(call.Cmd)
				if err != nil || stdout.Len() > 0 || command == "hook" && !strings.Contains(stderr.String(), test.says) {
					t.Errorf("%s: %v, want exit status 0, no reply and %q\nstdout: %s\nstderr: %s", command, err, test.says, &stdout, &stderr)
				}
			}
		})
	}
}

func TestAFatalErrorInAHookIsNotStatusTwo(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.Must("heartbeat", "add", "brian", "--harness", "claude-code")
	call := hookCall{box.Command("heartbeat", "hook", "claude-code"), t, box}
	r, w := call.pipe()
	call.Stdin = r
	if err := call.Start(); err != nil {
		t.Fatal(err)
	}
	r.Close()
	// More than a pipe holds, so the hook is under way when this returns.
	_, _ = w.WriteString(strings.Repeat(" ", 1<<20))
	_ = call.Process.Signal(syscall.SIGABRT) // the runtime takes it as a fatal error
	if err := call.Wait(); call.ProcessState.ExitCode() > 0 {
		t.Errorf("the hook ended with %v, want a signal", err)
	}
}

func runPatiently(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	defer time.AfterFunc(rig.Patience, func() { _ = cmd.Process.Kill() }).Stop()
	return cmd.Wait()
}

func TestTheDoorbellExitsTwoOnlyWithAMessage(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.Setenv("CLAUDE_PID", strconv.Itoa(box.Start("sleep", "600").PID))
	box.Setenv("CLAUDE_CODE_SESSION_ID", "one")
	box.Must("heartbeat", "add", "brian", "--harness", "claude-code")
	box.RunInput(sessionStart, "heartbeat", "hook", "claude-code")
	doors, _ := filepath.Glob(filepath.Join(box.HeartbeatHome(), "state/brian/doorbell/*"))
	if len(doors) != 1 {
		t.Fatalf("the session's start made the doors %q", doors)
	}
	ring := func(want rig.Result) {
		t.Helper()
		if got := box.Run("heartbeat", "doorbell", "claude-code"); got != want {
			t.Errorf("got %v\nwant %v", got, want)
		}
	}

	box.Write(filepath.Join(doors[0], "for-two/beat"), "for another conversation")
	ring(rig.Result{})
	box.Write(filepath.Join(doors[0], "for-one/beat"), "a beat")
	ring(rig.Result{Status: 2, Stderr: "a beat"})
	ring(rig.Result{})
}

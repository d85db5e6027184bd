package cmd

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so many fit on one core. The command line still wins.
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	rig.Main(m)
}

// TestScripts runs the stories in testdata. $H is the home folder, and the
// programs in testdata/bin are on PATH. Beside the words of testscript, they have:
//
//	heartbeat ARGS, watchdog ARGS   run it; it must exit 0
//	exits STATUS PROGRAM ARGS       run it; it must exit with STATUS
//	start LABEL PROGRAM ARGS        run it in the background, as process $LABEL
//	signal NAME LABEL               send it a signal; KILL waits for its end
//	ends LABEL STATUS               wait for it to exit with STATUS
//	append FILE LINE...             add lines to a file
//	mock                            serve HTTP at $MOCK
//	disk FOLDER                     mount a small file system there
//	eventually CHECK ARGS           wait until one of the [checks] holds
func TestScripts(t *testing.T) {
	t.Parallel()
	words := map[string]func(*testscript.TestScript, bool, []string){}
	for name, word := range map[string]func(story, []string){
		"heartbeat": func(s story, args []string) { s.Check(s.Exec("heartbeat", args...)) },
		"watchdog":  func(s story, args []string) { s.Check(s.Exec("watchdog", args...)) },
		"exits":     story.exits, "start": story.start, "signal": story.signal, "ends": story.ends,
		"append": story.append, "mock": story.mock, "disk": story.disk, "eventually": story.eventually,
	} {
		words[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			word(storyOf(ts), args)
		}
	}
	for name, check := range checks() {
		words[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if seen, holds := check(storyOf(ts), args); holds == negated {
				ts.Fatalf("found:\n%s", seen)
			}
		}
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: setUp, Cmds: words, RequireUniqueNames: true})
}

// A story is one running script.
type story struct {
	*testscript.TestScript
	box       *rig.Sandbox
	processes map[string]*rig.Process // by label
}

type storyKey struct{}

func storyOf(ts *testscript.TestScript) story {
	s := ts.Value(storyKey{}).(story)
	s.TestScript = ts
	return s
}

func setUp(env *testscript.Env) error {
	box := newSandbox(env.T().(testing.TB))
	env.Vars = append(box.Environ(), "WORK="+env.WorkDir, "H="+box.HeartbeatHome())
	env.Values[storyKey{}] = story{box: box, processes: map[string]*rig.Process{}}
	return nil
}

// newSandbox returns a sandbox with our programs, and the stand-ins, on its PATH.
func newSandbox(tb testing.TB) *rig.Sandbox {
	tb.Helper()
	standIns, err := filepath.Abs("testdata/bin")
	if err != nil {
		tb.Fatal(err)
	}
	box := rig.New(tb)
	box.Binary("heartbeat")
	box.Setenv("PATH", standIns+":"+box.Getenv("PATH"))
	return box
}

func (s story) exits(args []string) {
	status, err := 0, s.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		s.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		s.Fatalf("exit status %d", status)
	}
}

func (s story) command(name string, args ...string) *exec.Cmd {
	cmd := s.box.Command(name, args...)
	cmd.Dir = s.MkAbs(".")
	cmd.Env = append(cmd.Env, "HEARTBEAT_HOME="+s.Getenv("HEARTBEAT_HOME"))
	return cmd
}

func (s story) start(args []string) {
	p := s.box.StartCommand(s.command(args[1], args[2:]...))
	s.Defer(p.Kill) // before its folder is removed
	s.processes[args[0]] = p
	s.Setenv(args[0], strconv.Itoa(p.PID))
}

func (s story) signal(args []string) {
	if p := s.processes[args[1]]; args[0] == "KILL" {
		p.Kill()
	} else {
		p.Signal(unix.SignalNum("SIG" + args[0]))
	}
}

func (s story) ends(args []string) {
	if r := s.processes[args[0]].Wait(); strconv.Itoa(r.Status) != args[1] {
		s.Fatalf("%v", r)
	}
}

func (s story) append(args []string) {
	for _, line := range args[1:] {
		s.Check(appendLine(s.MkAbs(args[0]), line))
	}
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}

// mock writes each request to the file "requests", as its status, path and
// quoted body. While there is a file "outage", it refuses them and repeats
// their address, as some services do.
func (s story) mock([]string) {
	requests, outage := s.MkAbs("requests"), s.MkAbs("outage")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusOK
		if _, err := os.Stat(outage); err == nil {
			status = http.StatusForbidden
		}
		body, _ := io.ReadAll(r.Body)
		if err := appendLine(requests, fmt.Sprintf("%d %s %q", status, r.URL.Path, body)); err != nil {
			s.box.TB().Error(err)
		}
		if w.WriteHeader(status); status == http.StatusOK {
			fmt.Fprintln(w, "{}")
		} else {
			fmt.Fprintln(w, r.URL)
		}
	}))
	s.Defer(server.Close)
	s.Setenv("MOCK", server.Listener.Addr().String())
}

func (s story) disk(args []string) {
	rig.NeedNamespaces(s.box.TB())
	dir := s.MkAbs(args[0])
	s.Check(os.MkdirAll(dir, 0o700))
	s.Check(s.Exec("mount", "-t", "tmpfs", "-o", "size=512k,mode=700", "tmpfs", dir))
	s.Defer(func() { s.box.Must("umount", "--lazy", dir) })
}

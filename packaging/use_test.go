//go:build dist

package packaging

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// An installation is the product under one prefix, which is not on PATH.
type installation struct {
	*rig.Sandbox
	root  string // holds bin and share
	names string // what comes before "heartbeat" and "watchdog"
}

func (in installation) path(program string) string {
	return filepath.Join(in.root, "bin", in.names+program)
}

// try does what a new user does, on a machine where the plain names are taken.
func (in installation) try(t *testing.T, version string) {
	t.Helper()
	heartbeat, watchdog := in.path("heartbeat"), in.path("watchdog")
	others := in.Mkdir("others")
	for _, name := range []string{"heartbeat", "watchdog"} {
		in.script(t, filepath.Join(others, name), fmt.Sprintf("echo \"$0 $*\" >>'%s/calls'; exit 9", others))
	}
	in.Setenv("PATH", others+":"+in.Getenv("PATH"))

	in.script(t, "deliver", fmt.Sprintf(`tee -a messages | '%s' tick --session only`, heartbeat))
	in.says(t, "add", in.Must(heartbeat, "add", "brian", "--every", "1s", "--", "./deliver"), "`%swatchdog install`")
	settings := filepath.Join(in.HeartbeatHome(), "agents/brian.toml")
	in.Write(settings, in.Read(settings)+"\ngrace = \"1h\"\non_alert = [\"tee\", \"-a\", \"alerts\"]\n")

	in.says(t, "status", in.Run(watchdog, "status", "brian").Stdout, "`%sheartbeat run`")
	in.says(t, "doctor", in.Run(watchdog, "doctor").Stdout, "`%swatchdog install`")
	in.says(t, "a hint", in.Run(heartbeat, "now", "nobody").Stderr, "`%sheartbeat add nobody`")

	daemons := in.startUnits(t)
	in.Eventually("a tick, with both daemons running", func() bool {
		var status rig.Status
		if r := in.Run(watchdog, "status", "--json"); json.Unmarshal([]byte(r.Stdout), &status) != nil {
			t.Fatal(r)
		}
		return !status.Agents[0].LastTick.IsZero() && status.Daemons.Heartbeat.State == "running" && status.Daemons.Watchdog.State == "running"
	})
	in.Must(watchdog, "test-wake", "brian")

	_, check, _ := strings.Cut(in.Read("messages"), "To check your heartbeat, run: ")
	check, _, _ = strings.Cut(check, " brian")
	in.says(t, "the command in a beat", in.Run("sh", "-c", check+" brian").Stdout, "generation")

	// Only the scheduler can tell of this, by running its partner.
	daemons[1].Kill()
	in.Eventually("an alert", func() bool { return in.Exists("alerts") && strings.Contains(in.Read("alerts"), "}") })
	in.says(t, "the alert", in.Read("alerts"), "`%swatchdog restart`")

	for _, program := range []string{"heartbeat", "watchdog"} {
		in.says(t, "--version", in.Must(in.path(program), "--version"), "%s"+program+" version ", version)
		in.says(t, "completion", in.Must(in.path(program), "__complete", "status", "b"), "brian\n")
		in.says(t, "bash's completion", in.Read(in.root+"/share/bash-completion/completions/"+in.names+program), "-F __start_%s"+program)
		in.says(t, "the man page", in.manPage(t, program), ".SS %s"+program+" status")
	}
	if calls := filepath.Join(others, "calls"); in.Exists(calls) {
		t.Errorf("another package's program was run:\n%s", in.Read(calls))
	}
}

// startUnits runs the command lines of the two services, the scheduler's first.
func (in installation) startUnits(t *testing.T) (daemons []*rig.Process) {
	t.Helper()
	units := in.Must(in.path("watchdog"), "install", "--print", "systemd")
	for _, line := range regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindAllStringSubmatch(units, -1) {
		daemons = append(daemons, in.Start("sh", "-c", "exec "+line[1]))
	}
	if len(daemons) != 2 {
		t.Fatalf("want two units, got:\n%s", units)
	}
	return daemons
}

// plainCommand matches a hint or an example with a name that the packages do not install.
var plainCommand = regexp.MustCompile("(?m)(`|^  |sudo )(heartbeat|watchdog) [a-z].*")

// says checks that text holds each of want, where %s stands for the prefix of
// the names, and that it names no command which is not installed.
func (in installation) says(t *testing.T, what, text string, want ...string) {
	t.Helper()
	for _, part := range want {
		if part = strings.ReplaceAll(part, "%s", in.names); !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
	if wrong := plainCommand.FindAllString(text, -1); in.names != "" && wrong != nil {
		t.Errorf("%s has commands that are not installed: %q", what, wrong)
	}
}

func (in installation) manPage(t *testing.T, program string) string {
	t.Helper()
	z, err := gzip.NewReader(strings.NewReader(in.Read(in.root + "/share/man/man1/" + in.names + program + ".1.gz")))
	if err != nil {
		t.Fatal(err)
	}
	roff, err := io.ReadAll(z)
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer(`\-`, "-", `\(ga`, "`").Replace(string(roff))
}

func (in installation) script(t *testing.T, path, body string) {
	t.Helper()
	if err := os.Chmod(in.Write(path, "#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
}

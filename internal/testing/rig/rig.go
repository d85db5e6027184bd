// Package rig runs the two commands, and real agent programs, where they can
// touch nothing of the user's.
//
// A [Sandbox] works on any machine. An agent program also needs the namespaces
// that [Main] sets up on Linux; a test that lacks something skips, and says
// what. Four variables steer the rig:
//
//	HEARTBEAT_TEST_AGENTS  the only folder searched for agent programs
//	HEARTBEAT_TEST_BIN     a folder with heartbeat and watchdog, to save building them
//	HEARTBEAT_TEST_RELEASE a folder with the two programs of the last release
//	HEARTBEAT_TEST_STRICT  1 makes every such skip a failure
package rig

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

const (
	agentsVar  = "HEARTBEAT_TEST_AGENTS"
	binVar     = "HEARTBEAT_TEST_BIN"
	releaseVar = "HEARTBEAT_TEST_RELEASE"
	strictVar  = "HEARTBEAT_TEST_STRICT"
)

// What Main has set up for the whole run.
var (
	errNotIsolated = errors.New("TestMain does not call rig.Main")
	buildDir       string
)

// Main is the body of TestMain. Where it can, it runs the tests in namespaces
// with only loopback, a private /tmp, and no process that outlives the run.
// Elsewhere it runs them as they are.
func Main(m *testing.M) {
	errNotIsolated = isolate()

	var err error
	if buildDir, err = os.MkdirTemp("", "rig-bin"); err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		os.Exit(1)
	}
	status := m.Run()
	os.RemoveAll(buildDir)
	os.Exit(status)
}

// SkipAttr is the test attribute in which [Skip] records its cause.
const SkipAttr = "skipped"

// Skip ends a test for which the machine lacks something. In a strict run the
// test fails instead. `make test` counts skips by cause, so word it as "needs
// tmux", with nothing that is particular to one test.
func Skip(tb testing.TB, format string, args ...any) {
	tb.Helper()
	cause := fmt.Sprintf(format, args...)
	if os.Getenv(strictVar) == "1" {
		tb.Fatalf("a strict run allows no skip, and this test %s", cause)
	}
	summary, _, _ := strings.Cut(cause, "\n")
	tb.Attr(SkipAttr, summary)
	tb.Skip(cause) //nolint:forbidigo // the one skip that all others go through
}

// Midday returns a time zone in which it is about noon, for a test that counts
// what happens on one day.
func Midday() string { return fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12) }

// Patience is the limit on any one wait. Only a failing test reaches it, so it
// is set for the slowest machine.
const Patience = 90 * time.Second

// Eventually waits until cond holds, and otherwise ends the test.
func Eventually(tb testing.TB, what string, cond func() bool) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; !cond(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up after %v waiting for %s", Patience, what)
		}
		time.Sleep(pause)
	}
}

// NeedNamespaces skips a test that must not run outside them, such as one that mounts.
func NeedNamespaces(tb testing.TB) {
	tb.Helper()
	if errNotIsolated != nil {
		Skip(tb, "needs Linux namespaces: %v", errNotIsolated)
	}
}

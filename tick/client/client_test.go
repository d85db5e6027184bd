package client_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick/client"
)

// exampleVar makes the test binary the program of the example, for a test to run.
const exampleVar = "RUN_THE_EXAMPLE"

func TestMain(m *testing.M) {
	if os.Getenv(exampleVar) != "" {
		Example()
	}
	rig.Main(m)
}

func add(t *testing.T) *rig.Sandbox {
	t.Helper()
	s := rig.New(t)
	s.Must("heartbeat", "add", "echo", "--harness", "client")
	return s
}

func open(t *testing.T, s *rig.Sandbox) *client.Client {
	t.Helper()
	c, err := client.Open(s.HeartbeatHome(), "")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func next(t *testing.T, c *client.Client) client.Message {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	m, err := c.Next(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestTheExampleIsAWholeAgent(t *testing.T) {
	t.Parallel()
	s := add(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s.Start("heartbeat", "run")
	s.Start("watchdog", "run")
	s.Setenv(exampleVar, "1")
	program := s.Start(self)
	s.WaitVerdict("echo", "alive")
	if reply := s.Must("heartbeat", "send", "echo", "is there news?", "--wait"); !strings.Contains(reply, "IS THERE NEWS?") {
		t.Errorf("the reply is %q", reply)
	}
	s.Must("watchdog", "test-wake", "echo")

	program.Kill()
	s.WaitVerdict("echo", "gone")
	s.Start(self)
	s.Must("heartbeat", "send", "echo", "are you back?", "--wait")
	s.WaitVerdict("echo", "alive")
}

func TestAFailureAndItsLimitReachStatus(t *testing.T) {
	t.Parallel()
	s := add(t)
	c := open(t, s)
	s.Must("heartbeat", "now", "echo")
	lifts := time.Now().Add(time.Hour).Truncate(time.Second)
	if _, err := c.Report(t.Context(), next(t, c), client.Outcome{Failed: "rate-limit", RetryAt: lifts}); err != nil {
		t.Fatal(err)
	}
	if a := s.StatusOf("echo"); a.Verdict != "failing" || a.Reason != "rate-limit" || !a.RetryAt.Equal(lifts) {
		t.Errorf("%+v", a)
	}
}

func TestAProgramThatWasAwayGetsOnlyTheLatestBeat(t *testing.T) {
	t.Parallel()
	s := add(t)
	const beats = 3
	for range beats {
		s.Must("heartbeat", "now", "echo")
	}
	c := open(t, s)
	m := next(t, c)
	if err := c.Answered(t.Context(), m, ""); err != nil || !strings.Contains(m.Text, fmt.Sprintf(" n=%d ", beats)) {
		t.Fatalf("%v: %s", err, m.Text)
	}
	if err := c.Answered(t.Context(), m, ""); err == nil || !strings.Contains(err.Error(), "already counted") {
		t.Errorf("a second report: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if m, err := c.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %q, %v", m.Text, err)
	}
}

func TestAnAgentOfAnotherHarnessIsRefused(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	s.Must("heartbeat", "add", "other", "--", "true")
	if _, err := open(t, s).Next(t.Context()); err == nil || !strings.Contains(err.Error(), `the harness "command"`) {
		t.Error(err)
	}
}

package mixed

import (
	"testing"
	"testing/synctest"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestPasses(t *testing.T) { t.Log("a passing test's log") }

func TestFails(t *testing.T) { t.Error("got 1, want 2") }

func TestLacksAToolOnASimulatedClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { rig.New(t).Tool("no-such-tool") })
}

func TestLacksTheSameTool(t *testing.T) {
	defer t.Log("a line after the cause")
	rig.New(t).Tool("no-such-tool")
}

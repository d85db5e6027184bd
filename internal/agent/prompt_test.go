package agent_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/custom"
	"github.com/heartbeat/heartbeat/tick"
)

func TestAHalfWrittenPromptMakesNoVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		file := filepath.Join(t.TempDir(), "HEARTBEAT.md")
		write := func(text string) {
			must(os.WriteFile(file, []byte(text), 0o600))
			must(os.Chtimes(file, time.Now(), time.Now())) // the kernel knows only the real time
		}
		registry := agent.Registry{
			Home: home.Dir(t.TempDir()), Harnesses: []harness.Harness{custom.Harness{}},
			Now: func() tick.Moment { return tick.Moment{Instant: tick.Now()} },
		}
		a, err := registry.Draft("brian", "harness = 'command'\ndeliver = ['true']\nprompt = "+strconv.Quote(file))
		must(err)
		write("Water the plants.")
		must(a.Refresh(t.Context()).Err)

		for _, part := range []string{"", "Feed", "Feed the", "Feed the cat."} {
			write(part)
			time.Sleep(900 * time.Millisecond)
			if v, _ := a.Reconcile(t.Context()); v.State.Lease.Generation != 1 {
				t.Fatalf("%q began generation %d", part, v.State.Lease.Generation)
			}
		}

		_, again := a.Reconcile(t.Context())
		time.Sleep(again)
		v, _ := a.Reconcile(t.Context())
		saved, err := a.Prompt(v.State.Lease)
		must(err)
		if versions, _ := a.Prompts().List(); saved.Text != "Feed the cat." || v.State.Lease.Generation != 2 || len(versions) != 2 {
			t.Errorf("generation %d has %q, among %v", v.State.Lease.Generation, saved.Text, versions)
		}
	})
}

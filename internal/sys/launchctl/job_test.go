package launchctl

import (
	"os"
	"testing"
)

// The fixtures are written after reports, and were not recorded on a Mac.
func TestAJobIsReadFromItsOwnFieldsAndNotFromNestedBlocks(t *testing.T) {
	for name, want := range map[string]struct {
		pid  int
		text string
	}{
		"running":  {4121, "running"},
		"pending":  {0, "not running, its start is put off as speculative"},
		"killed":   {0, "not running, its start is put off as inefficient, last terminating signal Killed: 9"},
		"crashing": {0, "spawn scheduled, last exit code 78: EX_CONFIG"},
	} {
		text, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		if job := parseJob(string(text)); job.PID != want.pid || job.String() != want.text {
			t.Errorf("%s: pid %d and %q, want %+v", name, job.PID, job, want)
		}
	}
}

package survival

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// traced runs heartbeat, and fails the test for each name that a power cut at its
// end could take back. It returns how many syncs there were.
func traced(t *testing.T, s *rig.Sandbox, input string, args ...string) (syncs int) {
	t.Helper()
	trace := filepath.Join(s.Root, "trace")
	flags := []string{"-f", "-y", "-z", "-o", trace, "-e", "trace=/^(rename|mkdir|fsync)", s.Binary("heartbeat")}
	if r := s.RunInput(input, "strace", append(flags, args...)...); r.Status != 0 {
		t.Fatalf("%q: %v", args, r)
	}
	var (
		sync      = regexp.MustCompile(`fsync\(\d+<([^>]*)>`)
		quoted    = regexp.MustCompile(`"([^"]*)"`)
		transient = regexp.MustCompile(`/(delivery|turns)\.json$`)
		synced    = map[string]bool{}
		atRisk    = map[string]string{} // by folder
	)
	for line := range strings.Lines(s.Read(trace)) {
		if match := sync.FindStringSubmatch(line); match != nil {
			syncs++
			synced[match[1]] = true
			delete(atRisk, match[1])
		} else if paths := quoted.FindAllStringSubmatch(line, -1); paths != nil {
			from, to := paths[0][1], paths[len(paths)-1][1]
			if transient.MatchString(to) {
				continue
			}
			if strings.HasPrefix(filepath.Base(from), ".") && from != to && !synced[from] {
				t.Errorf("%q: %s was renamed before it was synced", args, from)
			}
			delete(synced, from)
			atRisk[filepath.Dir(to)] = to
		}
	}
	for _, path := range atRisk {
		t.Errorf("%q: the folder of %s was not synced", args, path)
	}
	return syncs
}

func TestWhatACommandHasSavedOutlastsAPowerCut(t *testing.T) {
	if _, err := exec.LookPath("strace"); err != nil {
		rig.Skip(t, "needs strace")
	}
	s := rig.New(t)
	s.Write("HEARTBEAT.md", "Water the plants.")
	traced(t, s, "", "add", "loop", "--prompt", "HEARTBEAT.md", "--", "tee", "beat")
	traced(t, s, "", "arm", "loop")
	traced(t, s, "", "now", "loop")
	if syncs := traced(t, s, s.Read("beat"), "tick", "loop"); syncs != 3 {
		t.Errorf("a tick took %d syncs, want one each for the tick, the ledger and their folder", syncs)
	}
	traced(t, s, "", "pause", "loop")
	traced(t, s, "", "add", "chat", "--harness", "claude-code")
	traced(t, s, "", "remove", "loop")
}

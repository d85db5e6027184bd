package scenario

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var planted = flag.Bool("planted", false, "rebuild the product with faults, and check that the simulation catches each")

// A plant is a fault put into the product on purpose.
type plant struct{ file, good, bad, complaint string }

func plants() map[string]plant {
	return map[string]plant{
		"any session can tick":           {"tick/admit.go", "inOwner := !lease.Owned() || lease.Owner.Is(from)", "inOwner := true", "moved the tick"},
		"an old generation counts":       {"tick/admit.go", "case !current:", "case !current && false:", "moved the tick"},
		"a beat counts twice":            {"tick/admit.go", "stamp.N <= s.counted(", "stamp.N < s.counted(", "moved the tick"},
		"a stale branch talks":           {"tick/owner.go", "case lease.wasOwner(from.Session), m.Kinship", "case m.Kinship", "owner"},
		"sleep counts as silence":        {"tick/policy.go", "slept := now.Slept(then); slept > 0", "slept := now.Slept(then); slept < 0", "false alarm"},
		"a clock step goes unseen":       {"tick/policy.go", "step := now.Stepped(then)", "step := time.Duration(0)", ""},
		"the deadline is late":           {"tick/policy.go", "deadline := due.Add(grace)", "deadline := due.Add(grace + time.Minute)", "late alarm"},
		"the hours are ignored":          {"tick/policy.go", "return p.Schedule.Opens(later(now.Wall, p.awake(now)))", "return later(now.Wall, p.awake(now))", "outside the hours"},
		"wakes come in a burst":          {"wake/ladder.go", "due = s.after(i.Woke, l.Gap(i.Wakes))", "due = s.after(i.Woke, time.Second)", "burst"},
		"a receipt silences an alert":    {"wake/ladder.go", "return s.at(s.Now.Place(s.Woken).Add(min(l.Policy.Schedule.Cadence(), time.Hour)+l.Policy.Grace), Alert)", "return Step{}", "silent outage"},
		"missed beats are made up":       {"tick/slot.go", "late >= 0 && late < p.Settle()/2", "late >= 0", "burst"},
		"the cap never lifts":            {"tick/cost.go", "s.Day != day &&", `s.Day == "" &&`, "was spared"},
		"a beat interrupts a turn":       {"tick/plan.go", "!blocked && seen.Activity == Working", "false", "harm"},
		"a swallowed beat is an answer":  {"tick/watch.go", "case w.Progress.Replies == 0:", "case false:", "alive without the model"},
		"a loop goes unseen":             {"tick/progress.go", "p.Run.Calls++; p.Run.Calls > p.Longest.Calls", "p.Run.Calls++; false", "silent loop"},
		"an open turn costs nothing":     {"tick/watch.go", "	s.charge(progress.Tokens, p, now)\n", "", "overspending"},
		"a limit's reset is ignored":     {"tick/turn.go", "wait > 0 && wait <= LongestLimit", "wait < 0 && wait > 0", "into a limit"},
		"a reboot forgives a lost beat":  {"tick/verdict.go", "	a.countFromLostBeat()\n", "", "the deadline was"},
		"worse trouble goes untold":      {"wake/ladder.go", "case TroubleOf(j.Verdict, j.Reason) == told.Trouble:", "case true:", "last heard"},
		"each step tells it again":       {"wake/ladder.go", "s.Now.Place(told.At).Add(remindAfter)", "s.Now.Place(told.At).Add(time.Hour)", "a storm"},
		"an arrival is a recovery":       {"internal/watchdog/escalation.go", "Ticked: s.Proven()", "Ticked: s.Tick.At", "all-clear"},
		"a refused alert is not retried": {"internal/notify/spool/try.go", "d.Done = expired(it) && !q.corrects(it, channel)", "d.Done = true", "untrue last word"},
		"deliveries overlap":             {"tick/delivery.go", "return d, !d.Started.IsZero() &&", "return d, false &&", "two at once"},
	}
}

func inboxPlants() map[string]plant {
	return map[string]plant{
		"a result is not replayed":   {"internal/agent/txn.go", "	t.replayResults()\n", "", "ended twice"},
		"a retry hides its doubt":    {"tick/run.go", "r.Phase, r.Doubt, r.Cost = RunWaiting, true,", "r.Phase, r.Doubt, r.Cost = RunWaiting, false,", "run twice"},
		"a lost run is not resent":   {"tick/run_tend.go", "seen.Activity == Idle && waited >= p.Settle()", "false", "lost"},
		"a slot is served again":     {"tick/job.go", "record.Slot = now.Add(due.Sub(now.Wall))", "record.Slot = now.Add(due.Sub(now.Wall) - time.Duration(s.Inbox.Numbered%2)*time.Second)", "off schedule"},
		"a lost message goes untold": {"internal/watchdog/work.go", "	e.reportSetbacks(troubled)\n", "	_ = troubled\n", "untold"},
	}
}

func TestSimulationCatchesPlantedFaults(t *testing.T) { tryPlants(t, "TestSimulation", plants()) }

func TestInboxSimulationCatchesPlantedFaults(t *testing.T) {
	tryPlants(t, "TestInboxSimulation", inboxPlants())
}

// The source is not touched: the compiler is given an overlay.
func tryPlants(t *testing.T, simulation string, plants map[string]plant) {
	t.Helper()
	for name, p := range plants {
		t.Run(name, func(t *testing.T) {
			path, err := filepath.Abs(filepath.Join("..", "..", "..", p.file))
			if err != nil {
				t.Fatal(err)
			}
			source, err := os.ReadFile(path)
			if err != nil || strings.Count(string(source), p.good) != 1 {
				t.Fatalf("%s does not hold %q exactly once: %v", p.file, p.good, err)
			}
			if !*planted {
				return // only that the plant still fits
			}
			out, err := simulateWith(t, simulation, path, strings.Replace(string(source), p.good, p.bad, 1))
			if err == nil || !strings.Contains(out, "replay:") || !strings.Contains(out, p.complaint) {
				t.Errorf("the oracle did not say %q:\n%s", p.complaint, out)
			}
		})
	}
}

func simulateWith(t *testing.T, simulation, path, source string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	faulty, overlay := filepath.Join(dir, "faulty.go"), filepath.Join(dir, "overlay.json")
	replace, err := json.Marshal(map[string]any{"Replace": map[string]string{path: faulty}})
	if err = errors.Join(err, os.WriteFile(faulty, []byte(source), 0o600), os.WriteFile(overlay, replace, 0o600)); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-run", "^"+simulation+"$", "-failfast", ".", "-years", "30").CombinedOutput()
	return string(out), err
}

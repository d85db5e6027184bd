package cluster

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

var seeds = flag.Uint64("seeds", 2, "how many runs of 100 faults the simulation makes")

// A mishap befalls a machine, and returns its repair.
type mishap func(m *machine) (repair func())

func set(flag *bool) (repair func()) {
	*flag = true
	return func() { *flag = false }
}

func powerCut(m *machine) func() {
	m.off = true
	return m.boot
}

func partition(m *machine) func() { return set(&m.cutOff) }
func sleep(m *machine) func()     { return set(&m.sleeping) }
func noQuorum(m *machine) func()  { return set(&m.etcd.down) }

func crash(m *machine) func() {
	m.member = nil
	return m.startWatchdog
}

func ask(m *machine) func() {
	m.state.Ask(m.clock())
	return func() {}
}

func wipe(m *machine) func() {
	m.etcd.revision = 1
	clear(m.etcd.items)
	clear(m.etcd.leases)
	return func() {}
}

// suffer puts a world through faults, often two at once, and lets it recover after each.
func (w *world) suffer(faults int, mishaps ...mishap) {
	upTo := func(d time.Duration) time.Duration { return time.Duration(w.rand.Int64N(int64(d))) }
	w.wait(ttl)
	for range faults {
		w.stalls, w.losses = 0.005, 0.02
		var repairs []func()
		victims := slices.Clone(w.machines)
		for range 1 + w.rand.IntN(2) {
			i := w.rand.IntN(len(victims))
			if owner := slices.Index(victims, w.owner()); owner >= 0 && w.rand.IntN(2) == 0 {
				i = owner
				victims[i].state.Arm("prompt", victims[i].clock())
				w.wait(upTo(3 * time.Second))
			}
			repairs, victims = append(repairs, mishaps[w.rand.IntN(len(mishaps))](victims[i])), slices.Delete(victims, i, i+1)
			w.wait(upTo(ttl))
		}
		for _, repair := range repairs {
			w.wait(upTo(ttl))
			repair()
		}
		w.wait(upTo(ttl))
		w.stalls, w.losses = 0, 0
		if w.wait(2 * ttl); w.owner() == nil {
			w.breaks("no machine has the agent")
		}
	}
	w.wait(period)
}

func (w *world) report(t *testing.T, seed uint64) {
	t.Helper()
	if len(w.broken) > 0 {
		t.Fatalf("seed %d: %s", seed, strings.Join(w.broken[:min(5, len(w.broken))], "\n"))
	}
}

// checkJobs has each run that fell due end on record, as answered, cut short or missed.
func (w *world) checkJobs() {
	for due := (onTheClock{}).Next(start); due.Before(start.Add(w.now - period)); due = due.Add(period) {
		if !w.ended[due] {
			w.breaks("the run of %v was dropped", due)
		}
	}
}

// checkLastWords has the last word about each machine be true, now that all are up.
func (w *world) checkLastWords() {
	last := map[string]string{}
	for _, word := range w.told {
		kind, subject, _ := strings.Cut(word, " ")
		last[subject] = kind
	}
	for subject, kind := range last {
		if kind != "all-clear" {
			w.breaks("the last word on %s was a %s", subject, kind)
		}
	}
}

func TestSimulationKeepsOneOwnerAndRunsEachJobOnce(t *testing.T) {
	for seed := range *seeds {
		w := newWorld(seed)
		w.suffer(100, powerCut, partition, sleep, noQuorum, crash, ask)
		w.checkJobs()
		w.checkLastWords()
		w.report(t, seed)
	}
}

func TestSimulationKeepsOneOwnerWhateverTheClocksAreSetTo(t *testing.T) {
	for seed := range *seeds {
		w := newWorld(seed)
		w.suffer(100, partition, sleep, crash, func(m *machine) func() {
			m.offset += time.Duration(w.rand.IntN(7200)-3600)*time.Second | 1
			return partition(m)
		})
		w.report(t, seed)
	}
}

func TestSimulationKeepsOneOwnerWhenEtcdLosesItsData(t *testing.T) {
	for seed := range *seeds {
		w := newWorld(seed)
		w.wait(ttl)
		backup := w.etcd.clone()
		w.wait(2 * period) // so that every machine knows more than the backup
		w.suffer(100, powerCut, partition, sleep, ask, wipe, func(*machine) func() {
			w.etcd = backup.clone()
			for id := range w.etcd.leases {
				w.etcd.leases[id] = w.now + ttl
			}
			return func() {}
		})
		w.checkJobs()
		w.report(t, seed)
	}
}

func TestTheOracleCatchesALeaseThatEndsBeforeItsGrant(t *testing.T) {
	w := newWorld(0)
	w.etcd.ttl = ttl / 3
	if w.suffer(10, partition); !slices.ContainsFunc(w.broken, func(b string) bool { return strings.Contains(b, "two owners") }) {
		t.Error(w.broken)
	}
}

func TestALostOwnerIsReplacedInTimeAndReportedOnce(t *testing.T) {
	for seed := range uint64(20) {
		w := newWorld(seed)
		w.wait(ttl + time.Duration(seed)*time.Second)
		lost := w.owner()
		repair := []mishap{powerCut, partition, sleep, crash}[seed%4](lost)
		if w.wait(ttl + 10*time.Second); w.sender == lost {
			w.breaks("no other machine has sent a beat")
		}
		w.wait(time.Hour)
		repair()
		w.wait(2 * ttl)
		if subject := " machine:" + lost.name; !slices.Equal(w.told, []string{"trouble" + subject, "all-clear" + subject}) {
			w.breaks("the human was told %q", w.told)
		}
		w.report(t, seed)
	}
}

func TestALossThatLastsIsToldAgainEachDay(t *testing.T) {
	noon := start.Add(3 * time.Hour)
	told := Entry[Loss]{Value: Loss{Teller: "desk", Since: start, At: start, Delivered: true}, Revision: 1}
	for now, want := range map[time.Time]bool{noon: false, start.Add(reminder): true} {
		if word, claim := JudgeLoss(Sighting{Now: now, Me: "desk", State: Lost, Loss: told}); claim != want || claim && (word.Over || word.Delivered) {
			t.Errorf("at %v: %+v, %v", now, word, claim)
		}
	}
}

// loseOwnerAndData has the owner begin a generation that no other machine hears of, and
// then die as etcd is wiped. The first of the others to come back takes over.
func (w *world) loseOwnerAndData(first, second *machine) {
	owner := w.owner()
	first.cutOff, second.cutOff = true, true
	owner.state.Arm("prompt", owner.clock())
	w.wait(ttl)
	powerCut(owner)
	wipe(owner)
	first.cutOff = false
	if w.wait(2 * ttl); w.sender != first {
		w.breaks("%s has sent no beat", first.name)
	}
}

func (w *world) standbys() (first, second *machine) {
	owner := w.owner()
	others := slices.DeleteFunc(slices.Clone(w.machines), func(m *machine) bool { return m == owner })
	return others[0], others[1]
}

func TestNoGenerationIsReusedThatOnlyADeadMachineKnewOf(t *testing.T) {
	for _, offset := range []time.Duration{0, -start.Sub(time.Unix(0, 0)) - time.Hour} {
		w := newWorld(0)
		w.wait(ttl)
		first, second := w.standbys()
		first.offset = offset
		w.loseOwnerAndData(first, second)
		w.report(t, 0)
	}
}

func TestNoGenerationIsReusedByAMachineThatMissedAnEarlierLossOfData(t *testing.T) {
	w := newWorld(0)
	w.wait(ttl)
	owner := w.owner()
	first, second := w.standbys()
	w.loseOwnerAndData(first, second)
	w.loseOwnerAndData(second, owner)
	w.report(t, 0)
}

func TestAMachineThatDiesWhenEtcdLosesItsDataIsReportedOnce(t *testing.T) {
	for _, diesFirst := range []time.Duration{0, 2 * ttl} {
		w := newWorld(0)
		w.wait(ttl)
		lost := w.owner()
		repair := powerCut(lost)
		w.wait(diesFirst)
		wipe(lost)
		w.wait(3 * ttl)
		repair()
		w.wait(2 * ttl)
		if subject := " machine:" + lost.name; !slices.Equal(w.told, []string{"trouble" + subject, "all-clear" + subject}) {
			w.breaks("the human was told %q", w.told)
		}
		w.report(t, 0)
	}
}

func TestASlowAnswerDoesNotLengthenAGrant(t *testing.T) {
	sent := tick.Instant{Wall: start, Boot: "first"}
	var s Session
	if s.Renew(1, TTL(ttl), sent, sent.Add(15*time.Second)); s.Remaining(sent.Add(15*time.Second)) != 5*time.Second {
		t.Errorf("%+v", s)
	}
}

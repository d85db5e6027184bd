package bench

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// stopwatch is the action for us and for monit. Its first line reads the clock.
const stopwatch = "#!/bin/bash\necho \"$EPOCHREALTIME\" >> \"$0.log\"\n"

func (f *fleet) stopwatch(name string) (path string, times func() []time.Time) {
	path = f.Write(name, stopwatch)
	f.must(os.Chmod(path, 0o700))
	return path, func() (times []time.Time) {
		log, _ := os.ReadFile(path + ".log") // not there until the first action
		for line := range strings.Lines(string(log)) {
			times = append(times, time.UnixMicro(int64(firstNumber(line)*1e6)))
		}
		return times
	}
}

// await returns the first time after t, without keeping the machine busy.
func await(t time.Time, times func() []time.Time) time.Time {
	for time.Sleep(time.Until(t)); ; {
		time.Sleep(100 * time.Millisecond)
		all := times()
		if i := slices.IndexFunc(all, t.Before); i >= 0 {
			return all[i]
		}
	}
}

func BenchmarkDeadlineToWake(b *testing.B) {
	const rounds, deadline = 21, 3 * time.Second
	f := newFleet(b, 1, "every = \"2s\"\ngrace = \"1s\"\ndeliver = [\"../ours\"]")
	_, ours := f.stopwatch("ours")
	action, theirs := f.stopwatch("theirs")
	file := f.Write("tick", "")
	f.monit(deadline, action, file)
	f.Start("watchdog", "run")

	var ourLag, theirLag []time.Duration
	phase := rand.New(rand.NewPCG(1, 1))
	for range rounds {
		time.Sleep(time.Duration(phase.Int64N(int64(time.Second))))
		now := tick.Now()
		f.tick(f.agents[0], now)
		f.must(os.Chtimes(file, now.Wall, now.Wall))
		due := now.Wall.Add(deadline)
		ourLag = append(ourLag, await(due, ours).Sub(due))
		theirLag = append(theirLag, await(due, theirs).Sub(due))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(Millis(Median(ourLag)), "ms")
	b.ReportMetric(Millis(slices.Max(ourLag)), "ms-worst")
	b.ReportMetric(Millis(Median(theirLag)), "ms-monit")
	b.ReportMetric(float64(Median(theirLag))/float64(Median(ourLag)), "x-sooner")
	b.ReportMetric(50, "x-target")
}

func BenchmarkAThousandStaleAtOnce(b *testing.B) {
	const agents, deadline = 1000, 90 * time.Minute
	f := newFleet(b, agents, "deliver = [\"../ours\"]")
	_, woken := f.stopwatch("ours")
	due := tick.Now().Add(20 * time.Second)
	for _, a := range f.agents {
		f.must(a.Store.Update(b.Context(), func(s *tick.State) error {
			s.Tick.At, s.Lease.Restarted = due.Add(-deadline), due.Add(-2*deadline)
			return nil
		}))
	}
	if f.settled(f.Start("watchdog", "run")); time.Now().After(due.Wall) {
		b.Fatal("the deadline passed before the watchdog was ready")
	}
	for time.Sleep(time.Until(due.Wall)); len(woken()) < agents; {
		time.Sleep(500 * time.Millisecond)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.MaxFunc(woken(), time.Time.Compare).Sub(due.Wall).Seconds(), "s-to-last-wake")
	b.ReportMetric(5, "s-target")
}

package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// withNotes returns an agent whose room has that many files, of about 12.7 passages each.
// Their words follow Zipf's law, and each paragraph has some that are not ASCII.
func withNotes(b *testing.B, files int) (box *rig.Sandbox, passages int) {
	b.Helper()
	box = rig.New(b)
	box.Must("heartbeat", "add", "brian", "--", "true")
	box.Must("heartbeat", "room", "init")
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the to and a of we it was in for on with that meeting decided team launch invoices customer moved")
	syllables := strings.Fields("ba con de ex fi gra in la me no pre re sta ti un ver")
	for len(words) < 30_000 {
		parts := make([]string, 2+random.IntN(3))
		for i := range parts {
			parts[i] = syllables[random.IntN(len(syllables))]
		}
		words = append(words, strings.Join(parts, ""))
	}
	zipf := rand.NewZipf(random, 1.05, 2, uint64(len(words)-1))
	for i := range files {
		var text strings.Builder
		for range 2 * (12 + min(i%3, 1)) {
			text.WriteString("Zoë’s note —")
			for start := text.Len(); text.Len()-start < 300; {
				text.WriteString(" " + words[zipf.Uint64()])
			}
			text.WriteString(".\n\n")
		}
		box.Write(fmt.Sprintf("room/notes/%d/%d.md", i/100, i), text.String())
		for range room.Passages(text.String()) {
			passages++
		}
	}
	return box, passages
}

// BenchmarkSearch asks a whole question, whose words are in most passages.
func BenchmarkSearch(b *testing.B) {
	type cost struct {
		times []time.Duration
		mib   float64
	}
	search := func(box *rig.Sandbox, c *cost) {
		cmd := box.Command("heartbeat", "room", "search", "When did the team decide to move the customer launch?")
		c.times = append(c.times, Time(b, cmd))
		c.mib = max(c.mib, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	usual, passages := withNotes(b, 3000)
	large, _ := withNotes(b, 30_000)
	var small, tenfold, grep cost
	usual.Write("room/fruit.md", "A quince.") // grep is at its fastest with a rare word
	forgetOwnPeak(b)
	for b.Loop() {
		for range 11 {
			grep.times = append(grep.times, Time(b, usual.Command("grep", "-ri", "quince", "room")))
			search(usual, &small)
			search(large, &tenfold)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(passages), "passages")
	b.ReportMetric(Millis(Median(small.times)), "ms")
	b.ReportMetric(Millis(Median(grep.times)), "ms-grep")
	b.ReportMetric(float64(Median(small.times))/float64(Median(grep.times)), "x-grep")
	b.ReportMetric(small.mib, "MiB")
	b.ReportMetric(float64(Median(tenfold.times))/float64(Median(small.times)), "x-time-tenfold")
	b.ReportMetric(tenfold.mib/small.mib, "x-memory-tenfold")
}

// forgetOwnPeak keeps what earlier benchmarks have used out of a child's peak memory,
// which on Linux starts at its parent's.
func forgetOwnPeak(b *testing.B) {
	b.Helper()
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		rig.Skip(b, "needs Linux's /proc: %v", err)
	}
}

package alert

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
)

// A story runs couriers on a simulated clock. A request to a mock takes none
// of that time.
type story struct {
	*testing.T
	outbox *Outbox
	start  time.Time
	stop   func()

	mu     sync.Mutex
	notify []string
	log    []string
}

func tell(t *testing.T, notify []string, play func(s *story)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &story{T: t, outbox: NewOutbox(filepath.Join(t.TempDir(), "alerts")), start: time.Now(), notify: notify}
		s.run()
		defer func() { s.stop() }()
		play(s)
	})
}

// run is Run without file events, which a simulated clock cannot wait for.
func (s *story) run() {
	ctx, cancel := context.WithCancel(s.Context())
	c := s.outbox.dispatcher(func(string) Channels {
		s.mu.Lock()
		defer s.mu.Unlock()
		return Channels{Notify: s.notify}
	}, func(a Alert, r Result) {
		s.mu.Lock()
		defer s.mu.Unlock()
		outcome := "sent"
		if r.GaveUp {
			outcome = "gave up"
		} else if r.Err != nil {
			outcome = "failed"
		}
		s.log = append(s.log, fmt.Sprint(time.Since(s.start), " ", a.Detail, " ", r.Channel, " ", outcome))
	})
	var wg sync.WaitGroup
	wg.Go(func() { c.run(ctx, func(time.Time) bool { return false }) })
	s.stop = func() { cancel(); wg.Wait() }
}

func (s *story) restart() {
	s.stop()
	s.outbox = NewOutbox(s.outbox.dir)
	s.run()
}

// put queues the one alert of a story.
func (s *story) put() {
	s.Helper()
	const id = "a"
	if err := s.outbox.Put(id, Alert{Agent: "brian", Kind: Trouble, Detail: id}); err != nil {
		s.Fatal(err)
	}
}

// after lets d pass, and returns what was reported since the last call.
func (s *story) after(d time.Duration) (log []string) {
	time.Sleep(d)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	log, s.log = s.log, nil
	return log
}

func (s *story) expect(d time.Duration, want ...string) {
	s.Helper()
	if got := s.after(d); !slices.Equal(got, want) {
		s.Fatalf("got  %q\nwant %q", got, want)
	}
}

// switchable returns the URL of a webhook that fails while down is set.
func switchable(t *testing.T) (target string, down *atomic.Bool) {
	t.Helper()
	down = new(atomic.Bool)
	return "generic+http://" + serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close") // an idle one would stop the simulated clock
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}) + "/" + secret, down
}

func TestAnIDIsDeliveredOnceAcrossRestarts(t *testing.T) {
	hook, _ := switchable(t)
	tell(t, []string{hook}, func(s *story) {
		s.put()
		s.put()
		s.expect(time.Hour, "2s a generic sent")
		s.restart()
		s.put()
		s.expect(time.Hour)
	})
}

func TestAChannelIsGivenUpOnAfterADay(t *testing.T) {
	tell(t, []string{"typo://"}, func(s *story) {
		s.put()
		if log := s.after(48 * time.Hour); log[len(log)-1] != "24h0m37s a notify gave up" {
			s.Errorf("ended with %q", log[len(log)-2:])
		}
	})
}

func TestACorrectedURLGetsWhatIsWaiting(t *testing.T) {
	hook, _ := switchable(t)
	tell(t, []string{"typo://"}, func(s *story) {
		s.put()
		s.expect(3*time.Second, "2s a notify failed")
		s.mu.Lock()
		s.notify = []string{hook}
		s.mu.Unlock()
		s.expect(time.Hour, "7s a generic sent")
	})
}

func TestAnAlertWithNoChannelIsReported(t *testing.T) {
	tell(t, nil, func(s *story) {
		s.put()
		s.expect(time.Hour, "0s a notify gave up")
	})
}

func TestAnAlertThatCannotBeSavedStillGoesOut(t *testing.T) {
	hook, down := switchable(t)
	tell(t, []string{hook}, func(s *story) {
		s.stop()
		s.outbox = NewOutbox(os.DevNull + "/alerts")
		s.run()
		down.Store(true)
		for range 2 {
			if s.outbox.Put("a", Alert{Kind: Notice, Detail: "a"}) == nil {
				s.Fatal("Put claims to have saved it")
			}
		}
		s.expect(time.Second, "0s a generic failed")
		down.Store(false)
		s.expect(time.Hour, "5s a generic sent")
	})
}

func TestADamagedQueueIsReplacedAndANewerOneIsLeft(t *testing.T) {
	hook, _ := switchable(t)
	for text, kept := range map[string]bool{`{"format":1,"pen`: false, `{"format":1,"pending":[null]}`: false, `{"format":2}`: true} {
		tell(t, []string{hook}, func(s *story) {
			s.expect(0)
			path := filepath.Join(s.outbox.dir, "machine.json")
			if err := errors.Join(os.MkdirAll(s.outbox.dir, 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
				s.Fatal(err)
			}
			err := s.outbox.Put("a", Alert{Kind: Notice, Detail: "a"})
			s.expect(time.Hour, "0s a generic sent")
			if now, _ := os.ReadFile(path); (string(now) == text) != kept || (err != nil) != kept {
				s.Errorf("%s became %s; Put = %v", text, now, err)
			}
		})
	}
}

// background starts a real Run, and returns its results.
func background(t *testing.T, o *Outbox, channels func(string) Channels) <-chan Result {
	t.Helper()
	results := make(chan Result, 1000)
	var wg sync.WaitGroup
	wg.Go(func() { o.Run(t.Context(), channels, func(_ Alert, r Result) { results <- r }) })
	t.Cleanup(wg.Wait)
	return results
}

func putMany(t *testing.T, o *Outbox, agents int) {
	t.Helper()
	for i := range agents {
		if err := o.Put("a", Alert{Agent: fmt.Sprint(i), Kind: Trouble}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOnlyAFailedChannelIsRetriedAcrossARestart(t *testing.T) {
	good, _ := switchable(t)
	flaky, down := switchable(t)
	down.Store(true)
	tell(t, []string{good, flaky}, func(s *story) {
		s.put()
		if got := s.after(3 * time.Second); len(got) != 2 {
			s.Fatalf("first tries = %q", got)
		}
		s.expect(17*time.Second, "7s a generic #2 failed", "17s a generic #2 failed")
		s.restart()
		s.expect(45*time.Second, "37s a generic #2 failed")

		if err := spool.Stuck(s.outbox.dir, "brian", time.Now()); err == nil || !strings.Contains(err.Error(), "generic #2: ") {
			s.Errorf("Stuck = %v", err)
		}
		if saved, err := os.ReadFile(filepath.Join(s.outbox.dir, "agent-brian.json")); err != nil || strings.Contains(string(saved), secret) {
			s.Errorf("saved %s, %v", saved, err)
		}

		down.Store(false)
		s.expect(time.Hour, "1m17s a generic #2 sent")
		if err := spool.Stuck(s.outbox.dir, "brian", time.Now()); err != nil {
			s.Errorf("Stuck = %v", err)
		}
		if at := spool.Delivered(s.outbox.dir, "brian", "a"); at.Sub(s.start) != 2*time.Second {
			s.Errorf("Delivered = %v, want the time of the first channel", at)
		}
	})
}

func TestTheClaimOfAFrozenProcessRunsOut(t *testing.T) {
	hook, _ := switchable(t)
	tell(t, []string{hook}, func(s *story) {
		s.stop()
		s.put()
		s.after(time.Minute)
		if plan := s.outbox.Next(func(string) Channels { return Channels{Notify: s.notify} }); len(plan.Send) != 1 {
			s.Fatalf("plan = %+v", plan)
		}
		s.restart()
		s.expect(time.Hour, "1m35s a generic sent")
	})
}

func TestAHungChannelDelaysNoOtherAndIsNotFlooded(t *testing.T) {
	const agents = 3 * spool.MaxTries
	dir := t.TempDir()
	good, _ := switchable(t)
	o := NewOutbox(t.TempDir())
	results := background(t, o, func(string) Channels {
		hangs := []string{"sh", "-c", "echo >>began; until test -e go; do sleep 0.1; done"}
		return Channels{Notify: []string{good}, OnAlert: hangs, Dir: dir, Timeout: time.Hour}
	})
	putMany(t, o, agents)
	for _, want := range []string{"generic", "on_alert"} {
		for range agents {
			if r := <-results; r.Channel != want || r.Err != nil {
				t.Fatalf("result = %+v, want one from %s", r, want)
			}
		}
		if began, _ := os.ReadFile(filepath.Join(dir, "began")); want == "generic" && len(began) > spool.MaxTries {
			t.Errorf("%d commands at once", len(began))
		}
		if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFlushBesideRunSendsEachAlertOnce(t *testing.T) {
	const agents = 20
	dir, work := t.TempDir(), t.TempDir()
	channels := func(string) Channels { return Channels{OnAlert: []string{"sh", "-c", "echo >>sent"}, Dir: work} }
	results := background(t, NewOutbox(dir), channels)
	other := NewOutbox(dir)
	if err := other.Put("left for Run", Alert{Kind: Notice}); err != nil {
		t.Fatal(err)
	}
	<-results
	putMany(t, other, agents)
	left := agents
	other.Flush(t.Context(), channels, func(Alert, Result) { left-- })
	for range left {
		<-results
	}
	if sent, _ := os.ReadFile(filepath.Join(work, "sent")); len(sent) != agents+1 {
		t.Errorf("%d alerts were sent", len(sent))
	}
}

func TestFlushSendsWhatIsDueAndSaysWhenToRetry(t *testing.T) {
	hook, down := switchable(t)
	down.Store(true)
	synctest.Test(t, func(t *testing.T) {
		dir, start := t.TempDir(), time.Now()
		putMany(t, NewOutbox(dir), 1)
		var log []string
		for again := start; !again.IsZero(); down.Store(len(log) < 2) {
			time.Sleep(time.Until(again))
			again = NewOutbox(dir).Flush(t.Context(), func(string) Channels { return Channels{Notify: []string{hook}} }, func(_ Alert, r Result) {
				log = append(log, fmt.Sprint(time.Since(start), " ", r.Err == nil))
			})
		}
		if want := []string{"2s false", "7s false", "17s true"}; !slices.Equal(log, want) {
			t.Errorf("got %q, want %q", log, want)
		}
	})
}

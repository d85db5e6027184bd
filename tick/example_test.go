package tick_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// A beat counts once, in its own generation, and in its owner.
func Example() {
	now := tick.Now()
	state := tick.State{Secret: tick.NewSecret(), Lease: tick.Lease{Agent: "brian"}}
	state.Arm("amber-owl", now)

	// The sender ends the first line with a stamp.
	message := "Nothing is required of this wake. " + state.Issue(tick.Beat, now).String()

	// Inside the conversation, the stamp is found and admitted.
	stamp, _ := tick.FindStamp(message)
	owner := tick.Owner{Session: tick.Session{ID: "de5b56e9"}}
	fork := tick.Owner{Session: tick.Session{ID: "2c5f2fd3"}}
	fmt.Println(state.Admit(stamp, owner, now).Outcome == tick.Ticked)
	fmt.Println(state.Admit(stamp, owner, now).Reason)
	fmt.Println(state.Admit(state.Issue(tick.Beat, now), fork, now).Reason)

	// The watchdog asks for a verdict.
	policy := tick.Policy{Schedule: tick.Every(30 * time.Minute), Grace: time.Hour}
	for _, later := range []time.Duration{4 * time.Minute, 45 * time.Minute, 90 * time.Minute} {
		j := tick.Judge(state, policy, tick.Presence{}, tick.Moment{Instant: now.Add(later)})
		fmt.Println(tick.Span(later), j.Verdict)
	}
	// Output:
	// true
	// replay
	// wrong-owner
	// 4 min alive
	// 45 min late
	// 1 h 30 min stale
}

func ExampleStore() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store := tick.Store{Dir: filepath.Join(dir, "brian")}
	arm := func(s *tick.State, _ bool) error {
		s.Arm("amber-owl", tick.Now())
		fmt.Println("generation", s.Lease.Generation)
		return nil
	}

	_ = store.Rebuild(context.Background(), "brian", arm)
	_ = os.WriteFile(filepath.Join(store.Dir, "lease.json"), []byte("damage"), 0o600)
	_, err = store.Load()
	fmt.Println("damaged:", err != nil)
	_ = store.Rebuild(context.Background(), "brian", arm)
	// Output:
	// generation 1
	// damaged: true
	// generation 2
}

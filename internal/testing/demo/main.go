// Demo runs the two real programs against a toy agent, in a scratch folder.
// Run it with "make demo".
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("demo: ")
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "deliver":
		if err := deliver(args[1]); err != nil {
			log.Fatal(err)
		}
	case len(args) == 1:
		play(args[0])
	default:
		log.Fatalf("usage: %s FOLDER, which holds heartbeat and watchdog", os.Args[0])
	}
}

func play(bin string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	s := newStage(ctx, bin)
	defer s.close()

	say("An agent gets a heartbeat and a daily job. Only a beat that arrives writes the tick.")
	s.heartbeat("add", "brian", "--every", "2s", "--session", "first", "--", s.self, "deliver", s.dir)
	s.set(`notify = []`) // the demo's alerts are for its journal, and for nobody's desktop
	s.set(`on_alert = ["/bin/sh", "-c", ":"]`)
	s.heartbeat("job", "add", "brian", "triage", "--every", "24h", "--text", "Sort the mail.")
	scheduler := s.daemon("heartbeat")
	s.daemon("watchdog")
	s.await("tick", 3)
	s.status("alive")

	say("The scheduler is killed, and the beats stall. The watchdog wakes the agent.")
	kill(scheduler)
	s.await("receipt", 1)
	s.status("stale")

	say("A wake proves nothing. Only the next real beat makes the agent alive.")
	s.daemon("heartbeat")
	s.await("recovered", 1)
	s.status("alive")

	say("The conversation is forked. The old branch ticks on, and is shown as a stray.")
	s.must(fork(s.dir))
	s.heartbeat("arm", "brian", "--session", "second")
	s.await("stray", 2)
	s.status("alive")

	say("The job is run now. It goes to the owner, and its reply comes back.")
	fmt.Print(s.heartbeat("job", "run", "brian", "triage", "--wait"))

	say("That was beats, a stall, the wake, the recovery, a fork and a job. Nothing is left behind.")
}

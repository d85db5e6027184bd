package conformance

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// These steps show that "alive" needs the model.

func (s *suite) refuseEveryPrompt() {
	culprit, requests := s.watched.Guard(), len(s.model.Requests())
	broken := s.Write(GuardFile, "")
	s.resume()
	s.waitReason("failing", "unanswered")
	if detail := s.waitAlert("unanswered"); !strings.Contains(detail, culprit) || strings.Contains(detail, "--agent") {
		s.t.Fatalf("want an alert that names %q and no hook of ours, got %q", culprit, detail)
	}
	s.Eventually("doctor to name the hook", func() bool {
		r := s.Run("watchdog", "doctor", agent)
		return r.Status == 1 && strings.Contains(r.Stdout, culprit)
	})
	s.pause()
	if r := s.sendTest(); r.Status != 1 || !strings.Contains(r.Stderr, culprit) {
		s.t.Fatalf("test-wake: %v", r)
	}
	if n := len(s.model.Requests()) - requests; n != 0 {
		s.t.Fatalf("%d prompts got past the hook", n)
	}

	if err := os.Remove(broken); err != nil {
		s.t.Fatal(err)
	}
	s.nextTick()
	s.drain()
}

func (s *suite) loopAndOverspend() {
	// The output is so large that no earlier reply, counted late, can be taken for one of these.
	const calls, output = 3, 1000
	before := s.StatusOf(agent).Today
	counted := func(a rig.AgentStatus) int64 { return (a.Today.Output - before.Output) / output }
	read := s.watched.ReadCall(s.Write("notes.txt", "the same as before\n"))
	s.set("loop_limit", calls)
	s.set("daily_tokens", before.Total()+calls*output)
	s.model.SetUsage(model.Usage{Input: 100, Output: output})
	s.model.Loop(beatMark, read.Tool, read.Input)
	s.model.HoldAfter(calls)
	s.resume()

	s.waitReason("busy", "looping")
	if detail := s.waitAlert("looping"); !regexp.MustCompile(`same ` + read.Tool + ` call 3 times.* \d{4} tokens`).MatchString(detail) {
		s.t.Fatalf("want an alert with the tool and the tokens, got %q", detail)
	}
	s.WaitStatus(agent, "the open turn's tokens", func(a rig.AgentStatus) bool { return counted(a) == calls })
	s.waitAlert("token-cap")

	beats := s.beats()
	s.model.EndLoop()
	s.model.Release()
	capped := func() int {
		return s.count(func(e entry) bool { return e.Reason == "probe" || e.Event == "skip" && e.Reason == "token-cap" })
	}
	earlier := capped()
	s.Eventually("two beats to be kept from the model", func() bool { return capped() >= earlier+2 || s.beats() != beats })
	if a := s.StatusOf(agent); s.beats() != beats || counted(a) != calls+1 {
		s.t.Fatalf("%d beats passed the cap, and %d replies of %d were counted", s.beats()-beats, counted(a), calls+1)
	}
	s.model.SetUsage(model.DefaultUsage())
	s.set("daily_tokens", 1<<40)
	s.drain()
}

func (s *suite) hang() {
	s.set("stall", "2s")
	s.model.Hold()
	s.resume()
	s.waitReason("busy", "stuck")
	s.waitAlert("stuck")
	s.set("stall", "3h")
	s.model.Release()
	s.drain()
}

func (s *suite) answerNothing() {
	warned := func(a rig.AgentStatus) bool {
		return slices.ContainsFunc(a.Warnings, func(w rig.Warning) bool { return w.Reason == "empty-replies" })
	}
	if a := s.StatusOf(agent); warned(a) {
		s.t.Fatalf("a warning before any empty reply: %+v", a)
	}
	s.model.AnswerNothing()
	s.resume()
	if a := s.WaitStatus(agent, "a warning", warned); a.Verdict == "failing" {
		s.t.Fatalf("%+v", a)
	}
	s.model.Answer("")
	s.WaitStatus(agent, "no warning", func(a rig.AgentStatus) bool { return !warned(a) })
	s.drain()
}

func (s *suite) waitOutLimit() {
	// The limit counts from the first call that meets it, however late that comes.
	lifts := sync.OnceValue(func() time.Time { return time.Now().Add(s.limited.LimitLength()).Truncate(time.Second) })
	s.model.FailBy(func() model.Failure {
		if time.Now().Before(lifts()) {
			return s.limited.Limit(lifts())
		}
		return model.Failure{}
	})
	s.resume()
	a := s.WaitStatus(agent, "retry_at", func(a rig.AgentStatus) bool { return !a.RetryAt.IsZero() })
	known, retryAt := time.Now(), a.RetryAt
	// A wait that is given in seconds is rounded, and counts from when the program read it.
	const slack = 5 * time.Second
	if a.Verdict != "failing" || a.Reason != "rate-limit" || retryAt.Before(lifts()) || retryAt.After(lifts().Add(slack)) {
		s.t.Fatalf("the limit lifts at %v, and the status is %+v", lifts(), a)
	}
	if a.NextBeat.Before(retryAt) || a.NextBeat.After(retryAt.Add(cadence)) {
		s.t.Fatalf("the next beat is at %v, and the limit lifts at %v", a.NextBeat, retryAt)
	}

	time.Sleep(time.Until(retryAt))
	s.WaitStatus(agent, "a tick after the limit", func(a rig.AgentStatus) bool {
		return a.Verdict == "alive" && !a.LastTick.Before(retryAt) && a.RetryAt.IsZero()
	})
	if n := s.count(func(e entry) bool {
		return (e.Event == "beat" || e.Event == "wake") && e.Time.After(known) && e.Time.Before(retryAt)
	}); n > 0 {
		s.t.Fatalf("%d messages were sent before the limit lifted", n)
	}
	s.model.Recover()
	s.drain()
}

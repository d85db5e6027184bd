package scenario

import (
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/notify/alert"
)

// outage breaks something, lets the weather go on, perhaps breaks something more,
// repairs it all, and waits for the heartbeat to recover by itself.
func (s *simulation) outage() {
	s.fewMessages(len(s.channels[program].got)) // those were of other causes
	began := s.now.Wall
	s.faults, s.excused, s.changes = 1, true, 0
	if s.rand.IntN(3) == 0 {
		s.failChannel()
	}
	repairs := []func(){s.sabotage(pick(s.rand,
		"dropping", "unreachable", "stopped", "late", "astray", "timer", "crash", "reboot", "scheduler", "watchdog",
		"failing", "limit", "swallowing", "looping", "mute"))}
	s.settle()
	for range s.rand.IntN(4) {
		s.live(s.upTo(2 * day))
		s.weather()
	}
	if s.live(s.upTo(3 * day)); s.rand.IntN(4) == 0 && s.dead == "" {
		s.changes += 2
		repairs = append(repairs, s.sabotage(pick(s.rand, "crash", "watchdog")))
		s.settle()
		s.live(s.upTo(day))
	}

	s.note("repair")
	for _, repair := range slices.Backward(repairs) {
		repair()
		s.settle()
	}
	s.faults = 0
	for waited := time.Duration(0); s.excused || s.incident || s.alarm.Kind == alert.Trouble; waited += time.Hour {
		if waited > 6*day { // a lost beat is sent again within a day, and there may be a weekend
			s.fatalf("it has not recovered")
		}
		s.live(time.Hour)
	}
	s.fewMessages(s.changes + int(s.now.Wall.Sub(began)/day))
}

func (s *simulation) sabotage(fault string) (repair func()) {
	t := s.owner
	s.note("fault: %s", fault)
	switch {
	case fault == "late":
		t.lag = s.upTo(3 * s.cadence) // long enough to be overtaken
		return func() { t.lag = 0; s.wait(4 * s.cadence) }
	case fault == "astray":
		s.misdeliver()
		return func() { t.lag = 0 }
	case fault == "timer" && s.ownTimer:
		t.timers, t.stubborn = nil, true
		return func() { s.owner.stubborn = false }
	case fault == "watchdog":
		return s.killDaemon(fault)
	case fault == "scheduler", fault == "timer":
		return s.killDaemon("scheduler")
	case fault == "crash", fault == "reboot":
		s.cutTurn()
		s.lenders = nil
		if clear(s.processes); fault == "reboot" {
			s.boot(s.upTo(day))
		}
		return func() {
			if !s.owner.live() {
				s.resume()
			}
		}
	case fault == "limit":
		t.limited = s.now.Wall.Add(s.upTo(3*day) + s.cadence)
		return func() {
			for s.now.Wall.Before(t.limited) {
				s.live(t.limited.Sub(s.now.Wall))
			}
		}
	case fault == "swallowing":
		t.swallows = pick(s.rand, "aloud", "quietly")
	case fault == "looping":
		t.loops = 15*time.Minute + s.upTo(time.Hour)
	case fault == "mute":
		t.mute = s.upTo(5 * time.Hour)
	default:
		t.become([]string{fault, "auth"})
	}
	return func() { s.owner.become([]string{"well"}) }
}

// misdeliver holds the next message up. It then lands in the wrong session, or after an arming.
func (s *simulation) misdeliver() {
	t := s.owner
	t.lag = s.cadence / 2
	for waited := time.Duration(0); len(t.inbox) == 0 && waited < 2*s.cadence; waited += s.cadence / 4 {
		s.wait(s.cadence / 4)
	}
	if s.rand.IntN(2) == 0 {
		t.lag = s.cadence // so that the new generation's first beat comes second
		s.arm(nil)
		s.passTo(t)
		return
	}
	other := s.open("other", s.newID(), 0)
	other.inbox, t.inbox = t.inbox, nil
	s.wait(s.cadence)
	delete(s.processes, other.PID)
}

func (s *simulation) killDaemon(role string) (repair func()) {
	s.crash([]string{role})
	s.dead, s.calm, s.retryBy = role, s.now.Wall, time.Time{}
	return func() {
		s.start(role)
		s.dead, s.calm, s.retryBy = "", s.now.Wall, time.Time{}
		s.occasion()
		if role == "watchdog" { // it gives a beat that has just left its chance
			s.allow(s.now.Wall.Add(afterHold))
			s.postpone(0, s.now.Wall.Add(afterHold))
		}
	}
}

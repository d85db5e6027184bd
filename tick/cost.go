package tick

import (
	"cmp"
	"fmt"
	"time"
)

// Tokens is what a turn cost. Input does not include Cached.
type Tokens struct {
	Input  int64 `json:"input"`
	Cached int64 `json:"cached"`
	Output int64 `json:"output"`
}

// Total counts every token.
func (t Tokens) Total() int64 { return t.Input + t.Cached + t.Output }

// Plus returns the sum of two costs.
func (t Tokens) Plus(u Tokens) Tokens {
	return Tokens{t.Input + u.Input, t.Cached + u.Cached, t.Output + u.Output}
}

// Spending is what beats have cost on one day.
type Spending struct {
	Day string `json:"day"` // as a date, in the agent's zone
	Tokens
	// Untold counts the beats whose cost the harness did not give.
	Untold int `json:"untold,omitempty"`
	// Reported is set once the human has been told that the cap is reached.
	Reported bool `json:"reported,omitempty"`
}

// On returns the spending of the day that t lies in, by t's own zone.
func (s Spending) On(t time.Time) Spending {
	// A machine that goes west can return to the day before, which brings no new tokens.
	if day := t.Format(time.DateOnly); s.Day != day && s.Day != t.AddDate(0, 0, 1).Format(time.DateOnly) {
		return Spending{Day: day}
	}
	return s
}

// Beyond returns by how much each count exceeds that of u.
func (t Tokens) Beyond(u Tokens) Tokens {
	return Tokens{max(t.Input-u.Input, 0), max(t.Cached-u.Cached, 0), max(t.Output-u.Output, 0)}
}

// SpentToday returns what our turns have cost since midnight in the policy's zone.
func (s *State) SpentToday(p Policy, now Instant) Spending {
	return s.Ledger.Spent.On(now.Wall.In(cmp.Or(p.Zone, time.UTC)))
}

// spend adds the cost of a beat, which is nil if unknown, to the day's.
func (s *State) spend(cost *Tokens, p Policy, now Instant) {
	spent := s.SpentToday(p, now)
	if cost == nil {
		spent.Untold++
	} else {
		spent.Tokens = spent.Plus(*cost)
	}
	s.Ledger.Spent = spent
}

// Capped reports whether the day's tokens are used up.
func (s *State) Capped(p Policy, now Instant) (Problem, bool) {
	if p.DailyTokens == 0 || p.OwnTimer {
		return Problem{}, false
	}
	used := s.SpentToday(p, now).Total()
	if used < p.DailyTokens {
		return Problem{}, false
	}
	return Problem{TokenCap, fmt.Sprintf(
		"beats have used %d tokens today, and daily_tokens is %d; they are kept from the model until midnight", used, p.DailyTokens)}, true
}

// A Form is how much a beat carries.
type Form string

// The forms of a beat.
const (
	Full  Form = "full"  // the whole prompt
	Short Form = "short" // the name of its file
	Probe Form = "probe" // nothing: it is meant to be stopped before the model
)

// Shape notes the form of the beat that was just issued.
func (l *Ledger) Shape(form Form) {
	l.Sent.Form, l.Sent.Signals = form, l.Signals
	if form != Probe {
		l.Real = l.Sent.At
	}
}

// Primed reports whether the agent has the prompt: a full beat of this
// generation was answered, and the context has not been cut since.
func (s *State) Primed() bool { return s.Ledger.Primed == s.Lease.Generation }

// Forgot notes that the conversation's context was cut, prompt and all.
func (l *Ledger) Forgot() { l.Primed, l.Turn.Primes = 0, 0 }

// probeWindow is far longer than a probe takes to reach an idle conversation.
const probeWindow = 10 * time.Second

// StopProbe reports whether the beat that has just counted is a probe that may
// be stopped, and if so ends its turn. Stopping a message can silence those
// queued behind it, so a probe that was kept waiting, or that anything of ours
// has followed, is let through.
func (s *State) StopProbe(stamp Stamp, now Instant) bool {
	sent := s.Ledger.Sent
	alone := sent.N == stamp.N && sent.Signals == s.Ledger.Signals && now.Since(sent.At) < probeWindow
	if sent.Form != Probe || !alone {
		return false
	}
	s.Ledger.Turn = Turn{}
	return true
}

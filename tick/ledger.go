package tick

import "slices"

// Every list in the state is bounded; the oldest entry gives way.
const (
	maxFlying = 16
	maxStrays = 32
	maxFormer = 32
	maxCopies = 8
	maxRecent = 6
)

// A Ledger holds the facts around the tick: what was sent, what was answered,
// and what went astray. Nothing in it can make an agent alive.
type Ledger struct {
	Sent Attempt `json:"sent,omitzero"` // the last beat
	// Counted repeats the tick's number, so that deleting the tick lets no old beat count.
	Counted uint64 `json:"counted,omitempty"`
	// Slot is when the last scheduled beat was due. It keeps the phase.
	Slot Instant `json:"slot,omitzero"`
	// Flying lists the beats that were handed over and have not arrived.
	Flying []uint64 `json:"flying,omitempty"`
	// Wanted is set while [State.Requests] asks for a beat at once. It is kept for
	// programs that know nothing of that list; use [State.Request].
	Wanted bool `json:"wanted,omitempty"`
	Hold   Hold `json:"hold,omitzero"`

	// Signals is the number of the last wake or test.
	Signals uint64  `json:"signals,omitempty"`
	Woken   Receipt `json:"woken,omitzero"`
	Tested  Receipt `json:"tested,omitzero"`

	Turn     Turn    `json:"turn,omitzero"`
	Answered Instant `json:"answered,omitzero"` // when a beat was last answered
	Failure  Failure `json:"failure,omitzero"`

	// Primed is the generation whose prompt the agent is known to have.
	Primed Generation `json:"primed,omitempty"`
	// Real is when a beat was last sent for the model to see.
	Real Instant `json:"real,omitzero"`
	// Excused is when a beat was last skipped to save its cost. It moves the deadline.
	Excused   Instant  `json:"excused,omitzero"`
	GateError string   `json:"gate_error,omitempty"`
	Spent     Spending `json:"spent,omitzero"`

	Timer  Timer     `json:"timer,omitzero"`
	Strays []Stray   `json:"strays,omitempty"`
	Copies []Session `json:"copies,omitempty"` // that were refused the lease
	// Tasks are those whose end the model has yet to be told of, oldest first.
	Tasks []Task `json:"tasks,omitempty"`
}

// An Attempt is one try at sending a beat.
type Attempt struct {
	N     uint64  `json:"n"`
	At    Instant `json:"at"`
	Error string  `json:"error,omitempty"`
	Form  Form    `json:"form,omitempty"`
	// Signals is the number of the last wake or test before it.
	Signals uint64 `json:"signals,omitempty"`
}

// A Receipt shows that a wake or a test arrived in the owner.
type Receipt struct {
	N  uint64  `json:"n"`
	At Instant `json:"at"`
}

// A Hold is a period in which a turn or a dialog kept a due beat waiting.
type Hold struct {
	Began Instant `json:"began"`
	Seen  Instant `json:"seen"` // the last look that found it
	Over  bool    `json:"over,omitempty"`
}

// A Turn is a beat that has arrived and whose turn has not ended.
type Turn struct {
	At Instant `json:"at"`
	// Primes is the generation whose whole prompt the beat carried, or 0.
	Primes Generation `json:"primes,omitempty"`
	// Unproven is the stamp of a timer's beat that does not count until the
	// log shows that a timer sent it. It is empty for a beat that has counted.
	Unproven string `json:"unproven,omitempty"`
}

// A Failure is a run of beats whose turns ended in an error.
type Failure struct {
	Problem
	Since Instant `json:"since"`
	Last  Instant `json:"last,omitzero"`
	Count int     `json:"count"`
}

// Held records that a due beat is being kept waiting. It leaves a recent
// record as it is, so that one look does not set off another.
func (l *Ledger) Held(p Policy, now Instant) {
	switch {
	case !l.Hold.lasts(p, now):
		l.Hold = Hold{Began: now, Seen: now}
	case now.Since(l.Hold.Seen) >= p.Poll()/2:
		l.Hold.Seen = now
	}
}

func (h *Hold) end() { h.Over = !h.Seen.IsZero() }

func (h Hold) lasts(p Policy, now Instant) bool {
	return !h.Seen.IsZero() && !h.Over && now.Since(h.Seen) <= p.Settle()+2*p.Poll()
}

// Answer records that a turn in the owner ended with the model's reply, and
// reports whether the turn was a beat's. Any other reply cannot end a failure,
// but makes it worth trying a beat now.
func (l *Ledger) Answer(now Instant) bool {
	if l.Turn.At.IsZero() {
		l.Wanted = l.Wanted || l.Failure.Count > 0
		return false
	}
	l.Primed = max(l.Primed, l.Turn.Primes)
	l.Turn, l.Failure, l.Answered = Turn{}, Failure{}, now
	return true
}

// Fail records that a turn in the owner ended in an error, and reports whether
// the turn was a beat's.
func (l *Ledger) Fail(cause Problem) bool {
	if l.Turn.At.IsZero() {
		return false
	}
	if l.Failure.Count == 0 {
		l.Failure.Since = l.Turn.At
	}
	l.Failure.Problem, l.Failure.Last = cause, l.Turn.At
	l.Failure.Count++
	l.Turn = Turn{}
	return true
}

func (l *Ledger) inFlight(n uint64) bool { return slices.Contains(l.Flying, n) }

func (l *Ledger) dropFromFlight(n uint64) {
	l.Flying = slices.DeleteFunc(l.Flying, func(m uint64) bool { return m == n })
}

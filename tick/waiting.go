package tick

import (
	"slices"
	"unicode/utf8"
)

// A Cause says why an agent is due a beat ahead of its schedule.
type Cause string

// The causes.
const (
	CauseArmed     Cause = "armed"     // a new generation has no tick yet
	CauseRestarted Cause = "restarted" // the count began afresh
	CauseWoken     Cause = "woken"     // a wake arrived
	CauseRetry     Cause = "retry"     // beats are failing, and another turn succeeded
	CauseRefused   Cause = "refused"   // the route held the last beat back
	CauseOwed      Cause = "owed"      // a due beat could not be sent; a back-off still holds
	CauseNews      Cause = "news"      // the gate opened; this rides on the next beat, and brings none
	CauseUnstated  Cause = "unstated"  // another program set [Ledger.Wanted]
)

// A Request is one entry in the list of what waits for an agent.
type Request struct {
	Cause Cause   `json:"cause"`
	Text  string  `json:"text,omitempty"`
	At    Instant `json:"at"`
	// Beat is the first beat that carried this news, or 0.
	Beat uint64 `json:"beat,omitempty"`
}

func (r Request) isNews() bool { return r.Cause == CauseNews }

// Once this much news waits, the gate is not asked for more, so none is dropped.
const (
	maxNewsItems = 8
	maxNewsRunes = 2000
)

// Request asks for a beat at once. The list holds each cause once.
func (s *State) Request(cause Cause, text string, now Instant) {
	s.Requests = slices.DeleteFunc(s.Waiting(), func(r Request) bool { return r.Cause == cause })
	s.Requests = append(s.Requests, Request{Cause: cause, Text: text, At: now})
	s.Ledger.Wanted = true
}

// Waiting returns what waits for the agent, oldest first. A program that knows
// only [Ledger.Wanted] may have set or cleared it, so the flag is honoured.
func (s *State) Waiting() []Request {
	waiting := slices.DeleteFunc(slices.Clone(s.Requests), func(r Request) bool {
		if r.isNews() {
			return r.Beat != 0 && r.Beat <= s.Tick.N && !s.unanswered()
		}
		return !s.Ledger.Wanted
	})
	if s.Ledger.Wanted && !slices.ContainsFunc(waiting, func(r Request) bool { return !r.isNews() }) {
		waiting = append(waiting, Request{Cause: CauseUnstated})
	}
	return waiting
}

// wantsBeat reports whether a beat is asked for at once, for any cause but these.
func (s *State) wantsBeat(except ...Cause) bool {
	return slices.ContainsFunc(s.Waiting(), func(r Request) bool { return !r.isNews() && !slices.Contains(except, r.Cause) })
}

func (s *State) requested(cause Cause) bool {
	return slices.ContainsFunc(s.Waiting(), func(r Request) bool { return r.Cause == cause })
}

// clearRequests drops the requests for a beat, which has been sent or is not needed.
func (s *State) clearRequests() {
	s.Requests = slices.DeleteFunc(slices.Clone(s.Requests), func(r Request) bool { return !r.isNews() })
	s.Ledger.Wanted = false
}

// GateOpened saves the gate's output, which may be empty. It goes with every
// beat until one of them has arrived and has not failed.
func (s *State) GateOpened(news string, now Instant) {
	s.Requests = slices.DeleteFunc(s.Waiting(), func(r Request) bool { return r.isNews() && r.Text == news })
	s.Requests = append(s.Requests, Request{Cause: CauseNews, Text: news, At: now})
	s.Ledger.GateError = ""
}

// GateClosed records that the gate works, and found nothing to do.
func (s *State) GateClosed() { s.Ledger.GateError = "" }

// GateFailed records, in a sentence for the human, that the gate may be broken.
func (s *State) GateFailed(detail string) { s.Ledger.GateError = detail }

// news returns the gate's outputs that the agent has yet to get.
func (s *State) news() (texts []string) {
	for _, r := range s.Waiting() {
		if r.isNews() {
			texts = append(texts, r.Text)
		}
	}
	return texts
}

func (s *State) newsIsFull() bool {
	news, runes := s.news(), 0
	for _, text := range news {
		runes += utf8.RuneCountInString(text)
	}
	return len(news) >= maxNewsItems || runes >= maxNewsRunes
}

// IssueBeat is [State.Issue] for a beat of some form. It returns the news that
// the beat must carry. A probe carries none, so its tick must not settle any.
func (s *State) IssueBeat(form Form, now Instant) (stamp Stamp, news []string) {
	stamp = s.Issue(Beat, now)
	s.Ledger.Shape(form)
	s.Requests = s.Waiting()
	for i := range s.Requests {
		if r := &s.Requests[i]; form == Probe {
			r.Beat = 0
		} else if r.Beat == 0 {
			r.Beat = stamp.N
		}
	}
	if form == Probe {
		return stamp, nil
	}
	return stamp, s.news()
}

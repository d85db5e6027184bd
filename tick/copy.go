package tick

import (
	"fmt"
	"slices"
)

// CopyOpen is the warning for a copy of the conversation in which no human has spoken yet.
const CopyOpen Reason = "copy-open"

// HasCopy reports whether a session is a known copy of the conversation, without the lease.
func (s *State) HasCopy(session Session) bool { return slices.Contains(s.Ledger.Copies, session) }

// noteCopy records a copy that does not get the lease, and reports whether it is new.
func (s *State) noteCopy(m Meeting) bool {
	if s.HasCopy(m.From.Session) {
		return false
	}
	s.forgetCopy(m)
	s.Ledger.Copies = keepLast(append(s.Ledger.Copies, m.From.Session), maxCopies)
	return true
}

// forgetCopy drops a session that has proved to be no copy, and any that its process ran before.
func (s *State) forgetCopy(m Meeting) {
	s.Ledger.Copies = slices.DeleteFunc(s.Ledger.Copies, func(known Session) bool {
		return known == m.From.Session || !m.Multiplexed && known.SharesProcess(m.From.Session)
	})
}

// CopyWarnings names each copy of the conversation that has not ended. For stay, see [Meeting.Stay].
func (s *State) CopyWarnings(stay bool, ended func(Session) bool) (found []Problem) {
	for _, session := range s.Ledger.Copies {
		switch {
		case ended(session):
		case stay:
			found = append(found, Problem{Copied, fmt.Sprintf("session %s is a copy of the conversation, and gets no beats", session)})
		default:
			found = append(found, Problem{CopyOpen, fmt.Sprintf(
				"session %s is a copy of the conversation, and gets no beats until you send a prompt in it; do that, or close it", session)})
		}
	}
	return found
}

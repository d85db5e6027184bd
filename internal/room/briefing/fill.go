package briefing

import (
	"fmt"

	"github.com/heartbeat/heartbeat/internal/agent"
)

// A Fill is how full a conversation's context is.
type Fill struct {
	Session string `json:"session"`
	Tokens  int64  `json:"tokens"`
	// Window is the size at which the harness may compact, or 0 if it does not say.
	Window int64 `json:"window"`
}

// Percent is 0 if the window is not known.
func (f Fill) Percent() int64 {
	if f.Window == 0 {
		return 0
	}
	return 100 * f.Tokens / f.Window
}

// DescribeFill says how full the owner's context was at the end of its last turn.
func DescribeFill(a *agent.Agent) string {
	s, _ := load(a)
	lease, _ := a.Store.Lease() // without either, nothing is known
	switch f := s.Fill; {
	case f.Tokens == 0 || f.Session != lease.Owner.ID:
		return "The size of the context is not known. It is measured as each turn ends, if the harness reports it."
	case f.Window == 0:
		return fmt.Sprintf("After the last turn, the context held %d tokens. The harness does not say how many it can.", f.Tokens)
	default:
		return fmt.Sprintf("After the last turn, the context was %d%% full: %d tokens, of the %d at which it may be compacted. A baton is asked for at %d%%.",
			f.Percent(), f.Tokens, f.Window, a.Settings.Briefing.BatonAt)
	}
}

package tick

import (
	"slices"
	"time"
)

// strayLife is how long a stray stays on record after its last message.
const strayLife = 7 * 24 * time.Hour

// A Stray counts like messages that could not refresh the tick.
type Stray struct {
	Session
	Generation Generation `json:"generation"`
	Reason     Reason     `json:"reason"`
	// Branch is set if they arrived in a session other than the owner.
	Branch bool    `json:"branch,omitempty"`
	Count  int     `json:"count"`
	First  Instant `json:"first"`
	Last   Instant `json:"last"`
	// Reported is set once the human has been told.
	Reported bool `json:"reported,omitempty"`
}

// IsNews reports whether the stray is in a stale branch, and has not been reported.
func (s Stray) IsNews() bool { return s.Branch && !s.Reported }

// ReportStrays marks every stray as reported, and returns one for each stale
// branch that the human has not heard of.
func (l *Ledger) ReportStrays() []Stray {
	var news []Stray
	for i, s := range l.Strays {
		heard := slices.ContainsFunc(l.Strays, func(o Stray) bool { return o.Reported && o.Session == s.Session })
		if s.IsNews() && !heard {
			news = append(news, s)
		}
		l.Strays[i].Reported = s.Branch
	}
	return news
}

// Strays returns the strays on record, but for those of a stale branch that has
// since become the owner.
func (s *State) Strays() []Stray {
	return slices.DeleteFunc(slices.Clone(s.Ledger.Strays), func(stray Stray) bool {
		return stray.Branch && s.Lease.Owner.Is(stray.Session)
	})
}

// RecentStrays returns the strays seen within the last d, not counting sleep.
func (l *Ledger) RecentStrays(d time.Duration, now Instant) []Stray {
	return slices.DeleteFunc(slices.Clone(l.Strays), func(s Stray) bool {
		return now.Age(s.Last)-now.Slept(s.Last) > d
	})
}

func (l *Ledger) addStray(s Stray, now Instant) {
	s.First = now
	i := slices.IndexFunc(l.Strays, func(old Stray) bool {
		return old.Session == s.Session && old.Generation == s.Generation && old.Reason == s.Reason && old.Branch == s.Branch
	})
	if i >= 0 {
		s = l.Strays[i]
		l.Strays = slices.Delete(l.Strays, i, i+1)
	}
	s.Count++
	s.Last = now
	l.Strays = keepLast(append(l.Strays, s), maxStrays)
}

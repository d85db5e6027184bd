package cluster

import (
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// A TTL is how long the cluster waits for a machine. All other times follow from it.
type TTL time.Duration

// Round is the pace at which a member renews its lease and looks at the cluster.
// Several renewals can fail before a membership lapses.
func (t TTL) Round() time.Duration { return min(time.Duration(t)/6, 3*time.Second) }

// Length is how long a renewal is trusted. The third that is left over is for
// stopping a headless turn, and for a leader that confirms renewals just after it is cut off.
func (t TTL) Length() time.Duration { return time.Duration(t) * 2 / 3 }

// A Session is a machine's membership, and what it must remember to carry it on.
type Session struct {
	tick.Membership
	Lease LeaseID `json:"lease"`
	// Instance is this machine's own, until it reboots or its home folder is copied.
	Instance string `json:"instance"`
	// Place is where that was made. In any other, it is made again.
	Place string `json:"place"`
	// Revision is the newest that was seen, and Longest the longest TTL of any machine.
	Revision Revision `json:"revision"`
	Longest  TTL      `json:"longest_ttl_ns"`
	// Rejoined is when the machine came back to a cluster that may have lost data.
	Rejoined tick.Instant `json:"rejoined,omitzero"`
}

// Renew records that the cluster has confirmed a lease, in answer to what was sent
// at one time and received at another.
func (s *Session) Renew(lease LeaseID, ttl TTL, sent, received tick.Instant) {
	whole := tick.Membership{Renewed: s.Renewed, Length: time.Duration(ttl)}
	if lease != s.Lease || whole.Remaining(received) == 0 {
		s.Rejoin(received)
	} else if s.Remaining(received) == 0 {
		s.newEpoch(received)
	}
	s.Lease, s.Renewed, s.Length, s.Longest = lease, sent, ttl.Length(), max(s.Longest, ttl)
}

// Rejoin voids the machine's grants, and makes it wary unless it is new to the cluster.
func (s *Session) Rejoin(now tick.Instant) {
	if s.newEpoch(now); s.Revision != 0 {
		s.Rejoined = now
	}
}

func (s *Session) newEpoch(now tick.Instant) { s.Epoch = fmt.Sprintf("%s/%d", now.Boot, now.Awake) }

// Wary reports whether the machine must not act on what the cluster says. If that was wiped
// or restored, which a machine that has been away cannot tell, another may still hold a
// grant that it has forgotten. Any such grant is older than our return, so it ends in one Length.
func (s Session) Wary(now tick.Instant) bool {
	return !s.Rejoined.IsZero() && now.Since(s.Rejoined) < s.Longest.Length()
}

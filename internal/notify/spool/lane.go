package spool

import (
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// A lane is what one channel has yet to take: the alerts on one subject, one notice, or
// one agent's replies. It has one try at a time, so that nothing overtakes what is under way.
type lane struct {
	queue  *Queue
	target target
	items  []*Item // oldest first
}

func (l *lane) head() *Item        { return l.items[len(l.items)-1] }
func (l *lane) delivery() Delivery { return l.head().Deliveries[l.target.Key] }
func (l *lane) heard() Heard       { return l.queue.heard(l.head().Alert.Subject, l.target.Key) }

// nextAlert returns the oldest alert that is due, or else when one will be. One that was
// refused is passed over.
func (l *lane) nextAlert(now time.Time) (next *Item, again time.Time) {
	for _, it := range l.items {
		d := it.Deliveries[l.target.Key]
		if !d.waits(now) {
			return it, time.Time{}
		}
		again = clock.Soonest(again, d.Until)
	}
	return nil, again
}

// nextReply is nextAlert for replies, which are tried in rounds from the oldest on. So they
// stay in order through an outage, and yet one that the channel refuses holds up no other.
// A round begins when the oldest is due, and when a new one comes.
func (l *lane) nextReply(now time.Time) (next *Item, again time.Time) {
	oldest, round := l.items[0], l.items[0].Deliveries[l.target.Key]
	if queued := l.head().Queued; !round.waits(now) || queued.After(round.Since) && !queued.After(now) {
		return oldest, time.Time{}
	}
	for _, it := range l.items[1:] {
		if it.Deliveries[l.target.Key].Since.Before(round.Since) && !now.Before(round.Since) {
			return it, time.Time{}
		}
	}
	return nil, round.Until
}

// cause returns what the lane shares with others. An all-clear has that of its trouble.
func (l *lane) cause() tick.Reason {
	for _, it := range slices.Backward(l.items) {
		if it.Alert.Kind != AllClear {
			return it.Alert.cause()
		}
	}
	return l.heard().Cause
}

func (l *lane) part() Part {
	head := l.head()
	part := Part{ID: head.ID, Alert: head.Alert}
	if len(head.Alert.Agents) > 0 {
		part.Alert.Agents = slices.DeleteFunc(slices.Clone(l.target.agents), func(agent string) bool { return agent == "" })
	}
	if l.target.Style.pages() && head.Alert.Kind == AllClear {
		return part // closing an incident shows nobody any text
	}
	for _, it := range l.items[:len(l.items)-1] {
		if it.Alert.Kind == Trouble {
			part.Missed, part.missedIDs = append(part.Missed, it.Alert), append(part.missedIDs, it.ID)
		}
	}
	return part
}

package spool

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func TestRepliesKeepTheirOrder(t *testing.T) {
	t.Parallel()
	const channel, replies, apart = "phone", 5, 47 * time.Second
	start := time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)

	// run queues the replies, and returns those that the channel took within a time.
	run := func(within time.Duration, takes func(seq int64, at time.Duration) bool) (taken []int64) {
		q := new(Queue)
		for at := time.Duration(0); at <= within; at += time.Second {
			now := start.Add(at)
			if seq := int64(at/apart) + 1; at%apart == 0 && seq <= replies {
				q.AddReply(seq, Alert{Kind: Reply}, now)
			}
			for len(q.Pending) > 0 {
				it, _ := (&lane{q, target{Channel: Channel{Key: channel}}, q.Pending}).nextReply(now)
				if it == nil {
					break
				}
				if now = now.Add(time.Millisecond); takes(it.Seq, at) {
					taken, q.Pending = append(taken, it.Seq), slices.DeleteFunc(q.Pending, func(other *Item) bool { return other == it })
				} else {
					q.failed(it, channel, errors.New("refused"), now)
				}
			}
		}
		return taken
	}

	for outage := time.Second; outage < 10*time.Minute; outage += 13 * time.Second {
		taken := run(outage+maxBackoff+time.Second, func(_ int64, at time.Duration) bool { return at >= outage })
		if !slices.Equal(taken, []int64{1, 2, 3, 4, 5}) {
			t.Errorf("after an outage of %v, the channel took %v", outage, taken)
		}
	}
	if taken := run((replies-1)*apart, func(seq int64, _ time.Duration) bool { return seq > 2 }); !slices.Equal(taken, []int64{3, 4, 5}) {
		t.Errorf("by the time that the last was queued, a channel that refuses the first two took %v", taken)
	}
}

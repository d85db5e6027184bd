package spool

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
)

// Failed is the reason of the journal's warning that a channel did not take an alert.
const Failed = "alert-failed"

// ReplyFailed is [Failed] for a reply.
const ReplyFailed = "reply-failed"

// GivenUp ends the detail of such a warning if there will be no further try.
const GivenUp = "given up"

// Delivered returns when a channel first accepted an agent's alert, by itself or as
// part of a message. It is zero if none has, as for an alert that was given up on.
// It reads one small file in dir, and for an alert of the first release the journal.
func Delivered(dir, agent, id string) time.Time {
	q, _ := load(dir, agent)
	if it := q.find(id); it != nil {
		return q.delivered(it)
	}
	if at, known := q.Delivered[id]; known {
		return at
	}
	if at, finished := q.Finished[id]; finished && agent != "" && !gaveUp(dir, agent, at) {
		return at
	}
	return time.Time{}
}

// gaveUp reports whether the first release gave up on the alert that it finished at
// a time. It noted that only in the journal, and not whether another channel had taken it.
func gaveUp(dir, agent string, at time.Time) (found bool) {
	const near = 5 * time.Second
	log := journal.Log{Dir: home.Dir(filepath.Dir(dir)).State(agent)}
	err := log.Scan(at.Add(-near), func(e journal.Entry) {
		found = found || e.Reason == Failed && strings.HasSuffix(e.Detail, GivenUp) && e.Time.Sub(at).Abs() < near
	})
	return found || err != nil
}

// Stuck returns an error that says what is held up, if an alert of the agent
// (or with "", of the machine) has been in dir for over a minute and some
// channel has yet to take it, or if its queue cannot be read. It writes nothing.
func Stuck(dir, agent string, now time.Time) error {
	if agent == "" {
		return cmp.Or(stuck(dir, Shared, now), stuck(dir, "", now))
	}
	return stuck(dir, agent, now)
}

func stuck(dir, name string, now time.Time) error {
	q, f := load(dir, name)
	for _, it := range q.Pending {
		var causes []string
		for _, d := range it.Deliveries {
			if !d.Done && d.Error != "" {
				causes = append(causes, d.Error)
			}
		}
		patience := time.Minute
		if len(causes) == 0 && name != Shared && (it.Alert.cause() != "" || it.Alert.Kind == AllClear) {
			patience = maxSilence // it may be waiting for others with its cause
		}
		if now.Sub(it.Queued) > patience {
			slices.Sort(causes)
			return fmt.Errorf("the %s from %s is not delivered yet (%s)", it.Alert.Noun(),
				it.Queued.In(clock.Local()).Format("2 Jan 15:04"), cmp.Or(strings.Join(causes, "; "), "it has not been tried"))
		}
	}
	return f.err
}

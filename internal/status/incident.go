package status

import (
	"errors"
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/incident"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// An Incident is trouble that has not been shown to be over.
type Incident struct {
	Opened  Time         `json:"opened"`
	Verdict tick.Verdict `json:"verdict"`
	Reason  tick.Reason  `json:"reason"`
	Wakes   int          `json:"wakes"`
	// Alerted is when the first alert was raised, and Delivered when a channel
	// accepted the latest. Only Delivered says that the human was told.
	Alerted   Time `json:"alerted"`
	Delivered Time `json:"delivered"`
	GaveUp    bool `json:"gave_up"` // reviving

	raised Time // the latest alert
}

// Alerted reports whether an alert was raised for trouble that still stands.
func (a *Agent) Alerted() bool {
	return a.Incident != nil && !a.Incident.Alerted.IsZero() && a.Verdict != tick.Paused
}

// Undelivered reports whether no channel has accepted that alert.
func (a *Agent) Undelivered() bool { return a.Alerted() && a.Incident.Delivered.IsZero() }

// Sentence says how far the incident has come.
func (i Incident) Sentence(now time.Time) string {
	alert := "no alert yet"
	if !i.Delivered.IsZero() {
		alert = "alerted " + Relative(i.Delivered, now)
	} else if !i.Alerted.IsZero() {
		alert = "an alert raised " + Relative(i.raised, now) + " and not delivered"
	}
	if i.GaveUp {
		alert += "; reviving has stopped"
	}
	return fmt.Sprintf("opened %s as %s (%s); %s, %s", Relative(i.Opened, now), i.Verdict, i.Reason, Count(i.Wakes, "wake"), alert)
}

// addIncident adds what the watchdog has on record, and what became of its alerts.
func addIncident(r *Agent, a *agent.Agent, v agent.View) {
	// A record that is damaged is the watchdog's to replace.
	record, err := incident.Load(a.Folder)
	if errors.As(err, new(*tick.FormatError)) {
		r.Warnings = append(r.Warnings, tick.Problem{Reason: tick.NewerFormat, Detail: err.Error() + "; upgrade heartbeat and watchdog"})
	}
	if i := record.Incident; i.IsOpen() && !i.EndedBy(v.State.Proven(), v.Judgement, v.Now.Instant) {
		place := func(then tick.Instant) Time { return Time{v.Now.Place(then)} }
		r.Incident = &Incident{
			Opened: place(i.Opened), Verdict: i.Verdict, Reason: i.Reason, Wakes: i.Wakes,
			Alerted: place(i.Alerted), GaveUp: i.GaveUp, raised: place(record.LastTold().At),
		}
		if id := record.AlertID(); id != "" {
			r.Incident.Delivered = Time{spool.Delivered(a.Home.Alerts(), a.Name, id)}
		}
	}

	if r.Undelivered() {
		err = whyUndelivered(a, r.Incident.raised.Time, v.Now.Wall)
	} else {
		err = spool.Stuck(a.Home.Alerts(), a.Name, v.Now.Wall)
	}
	if err != nil {
		r.Warnings = append(r.Warnings, tick.Problem{Reason: AlertStuck, Detail: fault.Sentence(err)})
	}
}

// whyUndelivered explains an alert that no channel has accepted. The outbox knows
// the cause while it still tries, and after that only the journal does.
func whyUndelivered(a *agent.Agent, raised, now time.Time) error {
	const pastAnyPatience = 24 * time.Hour
	if err := spool.Stuck(a.Home.Alerts(), a.Name, now.Add(pastAnyPatience)); err != nil {
		return err
	}
	cause := ""
	_ = a.Journal.Scan(raised, func(e journal.Entry) { // with no journal, the cause is unknown
		if cause == "" && e.Reason == spool.Failed && !e.Time.Before(raised.Truncate(time.Millisecond)) {
			cause = e.Detail
		}
	})
	if cause == "" {
		cause = "no channel has accepted it"
	}
	return fmt.Errorf("the alert from %s was not delivered (%s)", raised.In(clock.Local()).Format("2 Jan 15:04"), cause)
}

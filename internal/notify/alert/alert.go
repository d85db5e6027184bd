// Package alert notifies the user, through channels that need neither the agent
// nor a model.
//
// Delivery is at least once: a crash between sending an alert and recording
// that sends it again. Only the watchdog binary links this package.
package alert

import (
	"encoding/json"
	"time"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
)

// An Alert is one piece of news for the human.
type Alert spool.Alert

// A Kind says what an alert asks of the human.
type Kind = spool.Kind

// The kinds.
const (
	Trouble  = spool.Trouble
	AllClear = spool.AllClear
	Notice   = spool.Notice
	Test     = spool.Test
	Reply    = spool.Reply
)

// Reminder is the time after which a trouble that lasts is told again.
const Reminder = 24 * time.Hour

// IsNewsAfter reports whether a is worth telling after a trouble on the same subject.
func (a Alert) IsNewsAfter(told Alert) bool {
	return a.Kind != told.Kind || a.Reason != told.Reason || a.Time.Sub(told.Time).Abs() >= Reminder
}

// MarshalJSON returns the object that on_alert receives.
func (a Alert) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Format int `json:"format"`
		spool.Alert
		Time  string `json:"time"`
		Host  string `json:"host"`
		Title string `json:"title"`
		Body  string `json:"body"`
	}{1, spool.Alert(a), a.Time.UTC().Format("2006-01-02T15:04:05.000Z"), host(), a.Title(), a.Body()})
}

// A Message is what one channel gets in one try: one alert, or several of one kind.
type Message struct {
	// Channel is "desktop", "on_alert" or the name of a service, as in a [Result].
	Channel string
	Alerts  []Alert
	// Missed are the earlier troubles on the same subjects that the channel never
	// got. The message mentions them.
	Missed []Alert

	batch spool.Batch
	to    channel
	size  int // the most that the channel takes, or 0
}

// Kind returns the kind of the message's alerts.
func (m Message) Kind() Kind { return m.Alerts[0].Kind }

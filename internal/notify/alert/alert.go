// Package alert notifies the user, through channels that need neither the agent
// nor a model.
//
// Delivery is at least once: a crash between sending an alert and recording
// that sends it again. Only the watchdog binary links this package.
package alert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/heartbeat/heartbeat/tick"
)

// A Kind says what an alert asks of the human.
type Kind string

// The kinds.
const (
	Trouble  Kind = "trouble"   // something needs attention
	AllClear Kind = "all-clear" // it no longer does
	Notice   Kind = "notice"    // worth knowing, and no all-clear follows
	Test     Kind = "test"      // the user asked for it, to try the channels
)

// An Alert is one message to the human.
type Alert struct {
	Agent   string      `json:"agent"` // "" for the machine
	Kind    Kind        `json:"kind"`
	Verdict string      `json:"verdict"`
	Reason  tick.Reason `json:"reason"`
	Detail  string      `json:"detail"` // a sentence that ends with the next step
	Time    time.Time   `json:"time"`
}

// maxDetail keeps a message within what the strictest services accept.
const maxDetail = 700

// Title returns a one-line summary that fits on a lock screen.
func (a Alert) Title() string {
	subject := cmp.Or(a.Agent, "Heartbeat") + " on " + host()
	var title string
	switch {
	case a.Kind == Test:
		title = "Test alert for " + subject
	case a.Kind == AllClear:
		title = subject + " has recovered"
	case a.Kind == Notice:
		title = subject + ": " + cmp.Or(string(a.Reason), "notice")
	case a.Verdict == "unknown":
		title = subject + " cannot be checked"
	case a.Agent == "" || a.Verdict == "":
		title = subject + " needs attention"
	default:
		title = subject + " is " + a.Verdict
	}
	return oneLine(title)
}

// Body returns the detail, then who, what and when. It makes sense without the
// title, and when a retry delivers it late.
func (a Alert) Body() string {
	facts := host()
	if a.Agent != "" {
		facts = a.Agent + " on " + facts
	}
	for _, fact := range []string{a.Verdict, string(a.Reason), a.Time.Local().Format("2 Jan 15:04 MST")} {
		if fact != "" {
			facts += ", " + fact
		}
	}
	detail := oneLine(a.Detail)
	if len(detail) > maxDetail {
		detail = strings.ToValidUTF8(detail[:maxDetail], "") + "…"
	}
	return strings.TrimSpace(fmt.Sprintf("%s\n(%s)", detail, oneLine(facts)))
}

// MarshalJSON returns the object that on_alert receives.
func (a Alert) MarshalJSON() ([]byte, error) {
	type fields Alert
	return json.Marshal(struct {
		Format int `json:"format"`
		fields
		Time  string `json:"time"`
		Host  string `json:"host"`
		Title string `json:"title"`
		Body  string `json:"body"`
	}{1, fields(a), a.Time.UTC().Format("2006-01-02T15:04:05.000Z"), host(), a.Title(), a.Body()})
}

// dated returns a, with the current time if it has none.
func (a Alert) dated() Alert {
	if a.Time.IsZero() {
		a.Time = time.Now()
	}
	return a
}

func host() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "this machine")
}

// oneLine makes text safe in a header, an argument or a terminal.
func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)), " ")
}

package status

import (
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/status/statustest"
	"github.com/heartbeat/heartbeat/tick"
)

func TestEmptyRepliesAreWarnedOf(t *testing.T) {
	h := statustest.New(t)
	h.Add("ada", "one", 2*time.Hour).AnswersNothing()
	if a := collect(t, h).Agents[0]; a.Verdict != tick.Alive || !has(a.Warnings, tick.EmptyReplies) {
		t.Errorf("%s, with the warnings %v", a.Verdict, a.Warnings)
	}
}

func TestAnIncidentThatOutlastsItsVerdictIsNamed(t *testing.T) {
	a := alive("ada")
	a.Attention, a.Incident = true, stale("ada").Incident
	r := sample(a)
	if table := r.Table(Style{}); !strings.Contains(table, "incident: opened 1 h 30 min ago") || r.NextStep(&a) == "none is needed" {
		t.Errorf("%s\nnext step: %s", table, r.NextStep(&a))
	}
}

func TestAnAlertThatHasLeftTheOutboxUndeliveredKeepsItsCause(t *testing.T) {
	h := statustest.New(t)
	h.Add("ada", "one", 5*time.Hour).Loses(0)
	failed := journal.Entry{Event: journal.Warning, Reason: spool.Failed, Detail: "ntfy: 403; " + spool.GivenUp}
	if err := (journal.Log{Dir: h.Home.State("ada")}).Append(failed); err != nil {
		t.Fatal(err)
	}
	text := strings.Join(strings.Fields(collect(t, h).Detail(Style{})), " ")
	if !strings.Contains(text, "was not delivered (ntfy: 403; given up)") || strings.Contains(text, "alerted") {
		t.Error(text)
	}
}

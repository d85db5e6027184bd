package status

import (
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/custom"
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

// hosted is a harness with conversations of its own, and no log of their turns.
type hosted struct {
	custom.Harness
	harness.Finder
}

func TestOneConversationWithTwoHeartbeatsAndLimitsThatItsHarnessCannotShow(t *testing.T) {
	h := statustest.New(t)
	h.Harnesses = []harness.Harness{hosted{}}
	for name, session := range map[string]string{"ada": "one", "bob": "one", "eve": "one", "zed": "two"} {
		h.Write("agents/"+name+".toml", "harness = 'command'\ndeliver = ['true']\nturn_limit = '1h'\nloop_limit = 0\nstall = '1h'\ndir = '"+h.Home.Agents()+"'")
		a, err := h.Open(name)
		if err == nil {
			_, err = a.Arm(t.Context(), agent.Arming{Owner: &tick.Owner{Session: tick.Session{ID: session}}, Fresh: true})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	const idle = "no-effect: the command harness shows no open turn, so stall is never reached\n"
	want := map[string]string{"ada": "bob and 1 more", "bob": "ada and 1 more", "eve": "ada and 1 more"}
	for _, a := range collect(t, h).Agents {
		got, expected := "", idle
		for _, w := range a.Warnings {
			cause, _, _ := strings.Cut(w.Detail, ";")
			got += string(w.Reason) + ": " + cause + "\n"
		}
		if others, shares := want[a.Name]; shares {
			expected += "shared-owner: session one also has the heartbeat of " + others + "\n"
		}
		if got != expected {
			t.Errorf("%s: got\n%swant\n%s", a.Name, got, expected)
		}
	}
}

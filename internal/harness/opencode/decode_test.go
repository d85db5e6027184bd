package opencode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

func decode(t *testing.T, site harness.Site, pid int, members string) harness.Event {
	t.Helper()
	e, err := Harness{}.Decode(site, strings.NewReader(fmt.Sprintf(`{"pid":%d,"session":%q,%s}`, pid, id, members)))
	must(t, err)
	return e
}

func TestHowATurnEnds(t *testing.T) {
	site := newSite(t)
	pid := process(t, site, showing("")).PID
	for _, c := range []struct {
		members string
		kind    harness.EventKind
		reason  tick.Reason
	}{
		{`"finish":"stop"`, harness.Answered, ""},
		{`"finish":"length"`, harness.Answered, ""},
		{`"finish":"tool-calls"`, harness.Interrupted, ""},
		{`"error":{"name":"MessageAbortedError"}`, harness.Interrupted, ""},
		{`"error":{"name":"MessageAbortedError"},"unanswered":true`, harness.Failed, tick.Unanswered},
		{`"finish":"tool-calls","unanswered":true`, harness.Failed, tick.Unanswered},
		{`"error":{"name":"APIError","status":400}`, harness.Failed, tick.APIError},
		{`"error":{"name":"APIError","status":401}`, harness.Failed, tick.Auth},
		{`"error":{"name":"APIError","status":429}`, harness.Failed, tick.RateLimit},
		{`"error":{"name":"APIError","status":503}`, harness.Failed, tick.ServerError},
		{`"error":{"name":"ContextOverflowError"}`, harness.Failed, tick.TooLong},
	} {
		if e := decode(t, site, pid, `"event":"idle",`+c.members); e.Kind != c.kind || e.Failure.Reason != c.reason {
			t.Errorf("%s gives %v, %+v", c.members, e.Kind, e.Failure)
		}
	}
}

func TestUsageAddsUpTheCallsOfItsOwnTurn(t *testing.T) {
	const call = `{"input":1,"output":20,"reasoning":300,"cache":{"read":4000,"write":50000}}`
	site := newSite(t)
	pid := process(t, site, showing(`"last":{"id":"t1","human":true,"window":9,"newest":`+call+`,"calls":[`+call+`,`+call+`]}`)).PID
	e := decode(t, site, pid, `"event":"idle","turn":"t1"`)
	want := harness.Usage{Tokens: tick.Tokens{Input: 100002, Cached: 8000, Output: 640}, Context: 54321, Window: 9}
	if got, ok := (Harness{}).Usage(t.Context(), e); !ok || got != want || (Harness{}).Speaker(t.Context(), e) != harness.Human {
		t.Errorf("got %+v, %v", got, ok)
	}
	e.Turn = "t0"
	if got, ok := (Harness{}).Usage(t.Context(), e); ok || (Harness{}).Speaker(t.Context(), e) == harness.Human {
		t.Errorf("an earlier turn got %+v", got)
	}
}

func TestAPluginWithNoReportIsToldItsStartAndCountsForNothing(t *testing.T) {
	site := newSite(t)
	r := process(t, site, showing(""))
	must(t, os.RemoveAll(site.State))
	e := decode(t, site, r.PID, `"event":"prompt","text":"hello"`)
	var out bytes.Buffer
	must(t, Harness{}.Respond(site, e, harness.Reply{}, &out))
	if want := fmt.Sprintf("{\"started\":%q}\n", r.Started); e.Kind != harness.Ignored || out.String() != want {
		t.Errorf("kind %v, reply %s", e.Kind, &out)
	}
	_, err := os.Stat(spool(site))
	must(t, err)
}

func FuzzOnlyANamedSessionCounts(f *testing.F) {
	f.Add(`{"event":"prompt","session":"s","text":"hello"}`)
	f.Add(`{"event":"idle","session":"s","error":{"name":"APIError","message":"a\nb"}}`)
	f.Add(`{"event":"quit"}`)
	f.Fuzz(func(t *testing.T, input string) {
		var c hookInput
		if json.Unmarshal([]byte(input), &c) != nil {
			return
		}
		e := c.event(report{Role: terminal})
		if e.Kind != harness.Ignored && e.From.ID == "" || (e.Kind == harness.Failed) != (e.Failure.Reason != "") || strings.Contains(e.Failure.Detail, "\n") {
			t.Errorf("got %+v", e)
		}
	})
}

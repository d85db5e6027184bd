package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// idAt returns the id of a thread that was made at t.
func idAt(t time.Time) string {
	hex := fmt.Sprintf("%012x", t.UnixMilli())
	return hex[:8] + "-" + hex[8:] + "-7000-8000-000000000000"
}

func write(tb testing.TB, path, text string) string {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func writeLog(tb testing.TB, h home, id string, rows ...string) string {
	tb.Helper()
	return write(tb, h.path("sessions/2026/01/02/rollout-2026-01-02T03-04-05-"+id+".jsonl"), strings.Join(rows, "\n")+"\n")
}

func started(turn, trigger string, at time.Time) string {
	return fmt.Sprintf(`{"timestamp":%q,"type":"event_msg","payload":{"type":"task_started","turn_id":%q,`+
		`"turn_attribution":{"turn_trigger":%q},"model_context_window":9000}}`, at.Format(time.RFC3339Nano), turn, trigger)
}

func spent(turn string, calls int) string {
	return fmt.Sprintf(`{"type":"token_usage_record","payload":{"turn_id":%q,"usage":{"input_tokens":1200,"output_tokens":7},`+
		`"turn_token_usage":{"input_tokens":%d,"cached_input_tokens":%d,"output_tokens":%d}}}`, turn, 1200*calls, 200*calls, 7*calls)
}

func ended(fields string) string {
	return `{"type":"event_msg","payload":{"type":"task_complete"` + fields + "}}"
}

func endOf(turn, log string) harness.Event {
	return harness.Event{Turn: turn, From: tick.Owner{Address: tick.Address{keyLog: log}}}
}

func TestATurnHasItsOwnCostAndSpeaker(t *testing.T) {
	now := time.Now()
	quoted := `{"type":"response_item","payload":{"type":"message","turn_id":"b","text":"task_started token_usage_record"}}`
	log := writeLog(t, home(t.TempDir()), idAt(now),
		started("a", "user", now), spent("a", 1), started("b", "queue", now), spent("b", 1), spent("b", 2), quoted, started("c", "", now))

	want := harness.Usage{Tokens: tick.Tokens{Input: 2000, Cached: 400, Output: 14}, Context: 1207, Window: 9000}
	if got, ok := (Harness{}).Usage(t.Context(), endOf("b", log)); !ok || got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got, ok := (Harness{}).Usage(t.Context(), endOf("c", log)); ok {
		t.Errorf("a turn with no model call cost %+v", got)
	}
	for turn, want := range map[string]harness.Speaker{"a": harness.Human, "b": harness.Machine, "c": harness.Untold, "d": harness.Untold} {
		if got := (Harness{}).Speaker(t.Context(), endOf(turn, log)); got != want {
			t.Errorf("turn %s has speaker %d, want %d", turn, got, want)
		}
	}
}

func TestErrorsGetTheirReason(t *testing.T) {
	h, id := home(t.TempDir()), idAt(time.Now())
	for info, want := range map[string]tick.Reason{
		`{"response_too_many_failed_attempts":{"http_status_code":429}}`: tick.RateLimit,
		`{"http_connection_failed":{"http_status_code":401}}`:            tick.Auth,
		`{"http_connection_failed":{"http_status_code":null}}`:           tick.APIError,
		`"usage_limit_exceeded"`:                                         tick.RateLimit,
		`"context_window_exceeded"`:                                      tick.TooLong,
		`"internal_server_error"`:                                        tick.ServerError,
		`[1]`:                                                            tick.APIError,
	} {
		log := writeLog(t, h, id, ended(`,"error":{"message":"no\u001b[2J\nmore","codex_error_info":`+info+"}"))
		if got := failureOf(log, lastTurn(log)); got == nil || got.Reason != want || strings.ContainsAny(got.Detail, "\x1b\n") {
			t.Errorf("%s gave %+v, want %s", info, got, want)
		}
	}
	log := writeLog(t, h, id, ended(`,"error":{"message":"no"}`), ended(""))
	if got := failureOf(log, lastTurn(log)); got != nil {
		t.Errorf("a good turn after a bad one gave %+v", got)
	}
}

func TestAForkOfAForkIsACopyAndItsParentIsNot(t *testing.T) {
	h := home(t.TempDir())
	var line []tick.Owner
	for i, from := 0, ""; i < 3; i++ {
		id := idAt(time.UnixMilli(int64(i)))
		log := writeLog(t, h, id, fmt.Sprintf(`{"type":"session_meta","payload":{"forked_from_id":%q}}`, from))
		line, from = append(line, tick.Owner{Session: tick.Session{ID: id}, Address: tick.Address{keyHome: string(h), keyLog: log}}), id
	}
	if got := (Harness{}).Kinship(t.Context(), line[0], harness.Event{From: line[2]}); got != tick.Copy {
		t.Errorf("the grandchild has kinship %d", got)
	}
	if got := (Harness{}).Kinship(t.Context(), line[2], harness.Event{From: line[1]}); got != tick.Unrelated {
		t.Errorf("the parent has kinship %d", got)
	}
}

func FuzzLog(f *testing.F) {
	f.Add(started("a", "user", time.Unix(0, 0)) + "\n" + spent("a", 1))
	f.Add(ended(`,"error":{"message":"no","codex_error_info":{"x":{"http_status_code":500}}}`))
	h, id := home(f.TempDir()), idAt(time.Unix(0, 0))
	f.Fuzz(func(t *testing.T, text string) {
		log := writeLog(t, h, id, text)
		if p := failureOf(log, lastTurn(log)); p != nil && (p.Reason == "" || strings.ContainsAny(p.Detail, "\x1b\n")) {
			t.Fatalf("%+v", p)
		}
		if u, _ := (Harness{}).Usage(t.Context(), endOf("a", log)); u.Input < 0 {
			t.Fatalf("%+v", u)
		}
		if got := readThread(id, log); got.ID != id {
			t.Fatalf("%+v", got)
		}
	})
}

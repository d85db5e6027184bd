package gemini

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	beat      = "Nothing is required of this wake. [heartbeat brian amber-owl gen=7 n=42 key=3f9a1c2b7d40]"
	humanRow  = `{"id":"u1","type":"user","content":[{"text":"hello"}]}`
	beatRow   = `{"id":"u2","type":"user","content":[{"text":"` + beat + `"}]}`
	callRow   = `{"id":"g1","type":"gemini","content":"","tokens":{"input":1100,"cached":1000,"output":10,"thoughts":5,"total":1115}}`
	resultRow = `{"id":"u3","type":"user","content":[{"functionResponse":{"name":"read_file"}}]}`
	replyRow  = `{"id":"g2","type":"gemini","content":"ok","tokens":{"input":1300,"cached":1100,"output":20,"tool":3,"total":1323}}`
	copiedRow = `{"id":"g3","type":"gemini","content":[{"text":"ok"}]}`
	touchRow  = `{"$set":{"lastUpdated":"2026-12-25T09:04:36.895Z"}}`
)

func errorRow(body string) string {
	return `{"id":"e1","type":"error","content":"[API Error: ` + strings.ReplaceAll(body, `"`, `\"`) + `]"}`
}

func writeLog(t *testing.T, rows ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "session.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(rows, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func endOf(log string) harness.Event {
	return harness.Event{From: tick.Owner{Address: tick.Address{keyLog: log}}}
}

func TestUsageCountsEachCallOfTheLastTurnOnce(t *testing.T) {
	log := writeLog(t, humanRow, strings.ReplaceAll(replyRow, "g2", "g0"), beatRow, callRow, callRow, resultRow, "{damaged", replyRow, touchRow)
	want := harness.Usage{Tokens: tick.Tokens{Input: 303, Cached: 2100, Output: 35}, Context: 1323}
	if got, ok := (Harness{}).Usage(t.Context(), endOf(log)); !ok || got != want {
		t.Errorf("got %+v, %t, want %+v", got, ok, want)
	}
	for name, log := range map[string]string{
		"copies from compression": writeLog(t, beatRow, replyRow, beatRow, copiedRow),
		"a turn with no start":    writeLog(t, replyRow),
		"no log":                  filepath.Join(t.TempDir(), "missing"),
	} {
		if got, ok := (Harness{}).Usage(t.Context(), endOf(log)); ok {
			t.Errorf("%s cost %+v", name, got)
		}
	}
}

func TestHowATurnEnded(t *testing.T) {
	for _, c := range []struct {
		name, reply string
		rows        []string
		want        tick.Reason // "" for an answer
	}{
		{"an answer", "ok", []string{beatRow, replyRow}, ""},
		{"an empty answer", noReply, []string{beatRow, callRow}, ""},
		{"an answer after an older error", "ok", []string{humanRow, errorRow("{}"), beatRow, replyRow}, ""},
		{"an error that was overcome", "ok", []string{beatRow, errorRow("{}"), replyRow}, ""},
		{"an answer with no log", "ok", nil, ""},
		{"silence with no log", noReply, nil, tick.APIError},
		{"an error after some text", "let me look", []string{beatRow, callRow, resultRow, errorRow(`{"code":503}`), touchRow}, tick.ServerError},
		{"a rate limit", noReply, []string{beatRow, errorRow(`{"code":429}`)}, tick.RateLimit},
		{"a bad key", noReply, []string{beatRow, errorRow(`{"code":400,"message":"API key not valid"}`)}, tick.Auth},
		{"a full context", noReply, []string{beatRow, errorRow("exceeds the maximum number of tokens")}, tick.TooLong},
		{"any other error", noReply, []string{beatRow, errorRow(`{"code":400}`)}, tick.APIError},
	} {
		if got, failed := lastTurn(writeLog(t, c.rows...)).failure(c.reply); failed != (c.want != "") || failed && got.Reason != c.want {
			t.Errorf("%s: failed %t with %+v, want %q", c.name, failed, got, c.want)
		}
	}
}

func TestOnlyAnUnstampedPromptIsAHumans(t *testing.T) {
	for want, rows := range map[harness.Speaker][]string{
		harness.Human:   {beatRow, replyRow, humanRow, callRow, resultRow, replyRow},
		harness.Machine: {humanRow, replyRow, beatRow, replyRow},
		harness.Untold:  {touchRow},
	} {
		if got := (Harness{}).Speaker(t.Context(), endOf(writeLog(t, rows...))); got != want {
			t.Errorf("%q: speaker %d, want %d", rows, got, want)
		}
	}
}

func FuzzLastTurn(f *testing.F) {
	f.Add(beatRow + "\n" + callRow + "\n" + resultRow + "\n" + errorRow("{}"))
	f.Fuzz(func(t *testing.T, rows string) {
		before := lastTurn(writeLog(t, rows))
		if before.answered && before.err.Reason != "" {
			t.Errorf("both answered and failed: %+v", before)
		}
		// Nothing in an earlier turn can change how the last one reads.
		if got, want := lastTurn(writeLog(t, rows, beatRow, replyRow)), lastTurn(writeLog(t, beatRow, replyRow)); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

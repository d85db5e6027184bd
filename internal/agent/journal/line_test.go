package journal

import (
	"bytes"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/heartbeat/heartbeat/tick"
)

func TestSkimmingAgreesWithDecoding(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"", "plain", "}", "{}", "}}", `,"event":"wake"`, `,"reason":"auth"`, `"tokens":{`, opening})
	written := rapid.Custom(func(t *rapid.T) []byte {
		line, err := Entry{
			Time:    time.UnixMilli(rapid.Int64Range(0, 4e12).Draw(t, "time")),
			Event:   rapid.SampledFrom([]Event{Beat, Tick, Answer, Stray, "later"}).Draw(t, "event"),
			Reason:  rapid.SampledFrom([]tick.Reason{"", tick.Auth}).Draw(t, "reason"),
			Tokens:  rapid.SampledFrom([]*tick.Tokens{nil, {Input: 1}}).Draw(t, "tokens"),
			Session: tricky.Draw(t, "session"), Detail: tricky.Draw(t, "detail"),
		}.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		return line
	})
	rapid.Check(t, func(t *rapid.T) {
		first, second := written.Draw(t, "first"), written.Draw(t, "second")
		for cut := range first {
			// A whole line, alone and after a torn one.
			text := append(bytes.Clone(first[:cut]), second...)
			want, _, _ := decode(second)
			got, ok, err := skim(text)
			if !ok || err != nil || !got.Time.Equal(want.Time) || got.Event != want.Event || got.Has(tick.Auth) != (want.Reason == tick.Auth) {
				t.Fatalf("%s\nwas read as %v %q (%v, %v)", text, got.Time, got.Event, ok, err)
			}
			if torn, ok, _ := skim(first[:cut]); ok {
				if _, whole := torn.Entry(); whole {
					t.Fatalf("%s\ngave an entry", first[:cut])
				}
			}
		}
	})
}

func TestLastNewlineAgreesWithTheStandardSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text []byte
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 600), 1, 5).Draw(t, "lengths") {
			text = append(append(text, '\n'), bytes.Repeat([]byte("x"), n)...)
		}
		if got, want := lastNewline(text[1:]), bytes.LastIndexByte(text[1:], '\n'); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

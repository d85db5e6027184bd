package e2e

import (
	"strings"

	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// last returns the newest request whose prompt contains text.
func (w *world) last(text string) model.Request {
	w.t.Helper()
	w.model.WaitPrompt(text)
	all := w.model.Prompted(text)
	return all[len(all)-1]
}

// lastBeat returns the stamp of the newest beat.
func (w *world) lastBeat() string {
	w.t.Helper()
	return beatMark + w.between(w.last(beatMark).Prompt(), beatMark, "\n")
}

// neverShown fails if any request so far had text in it.
func (w *world) neverShown(text string) {
	w.t.Helper()
	for i, r := range w.model.Requests() {
		if strings.Contains(r.Text(), text) {
			w.t.Fatalf("request %d showed the model %q", i+1, text)
		}
	}
}

func (w *world) contains(what, text, want string) {
	w.t.Helper()
	if !strings.Contains(text, want) {
		w.t.Fatalf("%s lacks %q, and ends:\n%s", what, want, text[max(0, len(text)-3000):])
	}
}

func (w *world) between(text, open, end string) string {
	w.t.Helper()
	_, rest, _ := strings.Cut(text, open)
	inner, _, found := strings.Cut(rest, end)
	if !found {
		w.t.Fatalf("nothing is between %q and %q in:\n%s", open, end, text)
	}
	return inner
}

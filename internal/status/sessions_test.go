package status

import (
	"strings"
	"testing"
)

func TestSessionLabelsAreShortAndDistinct(t *testing.T) {
	for ids, want := range map[string]string{
		"session-old session-new": "session-old session-new",
		"5be2c871-0000-4000-8000-000000000000 de5b56e9-0000-4000-8000-000000000000": "5be2c871 de5b56e9",
		"019b5c01-1a00-7000-8000-000000000000 019b5c01-1b00-7000-8000-000000000000": "019b5c01-1a 019b5c01-1b",
		"the-nightly-build-of-main-1 the-nightly-build-of-main-2":                   "the-nigh…-of-main-1 the-nigh…-of-main-2",
		strings.Repeat("語", 30): strings.Repeat("語", 8),
	} {
		var sessions Sessions
		labels := strings.Fields(ids)
		for _, id := range labels {
			sessions.Add(id)
		}
		for i, id := range labels {
			labels[i] = sessions.Label(id)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%s: got %s, want %s", ids, got, want)
		}
	}
}

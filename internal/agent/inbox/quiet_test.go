package inbox

import (
	"strings"
	"testing"
)

var quietWords = []string{"HEARTBEAT_OK", "NO_REPLY"}

func TestAQuietWordWithMarkupAndAPleasantryIsQuiet(t *testing.T) {
	for _, reply := range []string{
		"", " \n", "HEARTBEAT_OK", "heartbeat_ok.", "**HEARTBEAT_OK**", "`NO_REPLY`", `HEARTBEAT\_OK`, "<b>HEARTBEAT_OK</b>", "```text\nHEARTBEAT_OK\n```",
		"HEARTBEAT_OK 🦞", "All good. HEARTBEAT_OK", "HEARTBEAT_OK - nothing needs your attention, have a great day!",
	} {
		if _, quiet := News(reply, quietWords); !quiet {
			t.Errorf("%q is taken for news", reply)
		}
	}
}

func TestNewsIsNeverQuietAndLosesOnlyTheWord(t *testing.T) {
	for reply, want := range map[string]string{
		"Flight cancelled. HEARTBEAT_OK":        "Flight cancelled.",
		"**HEARTBEAT_OK** Disk full":            "Disk full",
		"HEARTBEAT_OK\n航班取消":                    "航班取消",
		"HEARTBEAT_OK, not good":                "not good",
		"All good.":                             "All good.",
		"No reply from the airline":             "No reply from the airline",
		"Mail from no_reply@example.org is in.": "Mail from no_reply@example.org is in.",
	} {
		if news, quiet := News(reply, quietWords); quiet || news != want {
			t.Errorf("%q: got %q, quiet=%v, want %q", reply, news, quiet, want)
		}
	}
}

func FuzzNewsIsNeverSwallowed(f *testing.F) {
	f.Add("**HEARTBEAT_OK**", "NO_REPLY.")
	f.Fuzz(func(t *testing.T, before, after string) {
		reply := before + " cancelled " + after
		if news, quiet := News(reply, quietWords); quiet || !strings.Contains(news, "cancelled") {
			t.Errorf("%q: got %q, quiet=%v", reply, news, quiet)
		}
	})
}

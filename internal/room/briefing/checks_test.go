package briefing

import "testing"

func TestAClaimIsAReportOfHavingLookedOrAFigure(t *testing.T) {
	for reply, want := range map[string]string{
		"Sure. I've double-checked the logs. All is well.": "I've double-checked the logs",
		"Hello\nThere are 1,204 bad rows\nBye":             "There are 1,204 bad rows",
		"The disk is 93% full.":                            "The disk is 93% full.",
		"I will check it at 10:30 on 2026-01-02, in v1.2.": "",
		"Have you checked?\n1. Tea\n2. Cake":               "",
	} {
		if got := findClaim(reply); got != want {
			t.Errorf("%q gives %q", reply, got)
		}
	}
}

package status

import (
	"fmt"
	"io"

	"github.com/heartbeat/heartbeat/internal/plain"
	"github.com/heartbeat/heartbeat/tick"
)

// WriteText writes the report for people.
func (r Report) WriteText(w io.Writer) {
	line := func(format string, args ...any) { fmt.Fprintln(w, plain.Line(fmt.Sprintf(format, args...))) }
	warn := func(indent string, warnings []tick.Problem) {
		for _, p := range warnings {
			line("%swarning (%s): %s", indent, p.Reason, p.Detail)
		}
	}
	for _, a := range r.Agents {
		verdict := string(a.Verdict)
		if a.Reason != "" {
			verdict += " (" + string(a.Reason) + ")"
		}
		line("%s  %s  gen %d %s", a.Name, verdict, a.Generation, a.Prompt)
		line("  %s", a.Detail)
		for _, s := range a.Strays {
			line("  stray (%s): session %s, generation %d, %d times", s.Reason, s.Session, s.Generation, s.Count)
		}
		warn("  ", a.Warnings)
	}
	if len(r.Agents) == 0 {
		line("There are no agents. Add one with `heartbeat add NAME`.")
	}
	line("heartbeat %s, watchdog %s", r.Daemons.Heartbeat.State, r.Daemons.Watchdog.State)
	warn("", r.Warnings)
}

package web

import (
	"regexp"

	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/tick"
)

// A censor takes out of a sentence what must stay on this machine. Our own
// words hold no secrets, but they quote other programs.
type censor struct{ output, secret *regexp.Regexp }

func newCensor() censor {
	return censor{
		// A command that fails may repeat its input, which is a prompt and a key.
		output: regexp.MustCompile(`(: (?:exit status \d+|signal: [^:]+|timed out|context canceled)): .*`),
		secret: regexp.MustCompile(`(?i)[a-z][\w+.-]*://[^\s"')]+|[\w-]*(?:key|token|secret|password)=[^\s\]]+|\bbearer \S+|\b(?:sk-|AIza)[\w*-]{8,}`),
	}
}

func (c censor) text(text string) string {
	text = c.output.ReplaceAllString(plain.Line(text), "$1; "+installed.Spell("`watchdog status` shows its output"))
	return c.secret.ReplaceAllString(text, "…")
}

func (c censor) report(r *status.Report) {
	clean := map[string]string{} // many agents have the same words
	problem := func(p *tick.Problem) {
		if _, ok := clean[p.Detail]; !ok {
			clean[p.Detail] = c.text(p.Detail)
		}
		p.Detail = clean[p.Detail]
	}
	for i := range r.Warnings {
		problem(&r.Warnings[i])
	}
	for i := range r.Agents {
		a := &r.Agents[i]
		problem(&a.Problem)
		for i := range a.Warnings {
			problem(&a.Warnings[i])
		}
	}
}

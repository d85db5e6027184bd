package config

import (
	"strings"
)

func parseArgs(value any) ([]string, error) {
	args, ok := parseList(value)
	if !ok {
		return nil, newError("must be a list of text", `write each argument by itself, as in ["--model", "small"]`)
	}
	return args, nil
}

// checkHeadless checks the keys of a conversation that we run against the others.
func (b *builder) checkHeadless(doc *document, h Harness) error {
	if h.OnlyHeadless && !b.Headless && doc.has("headless") {
		return doc.errorFor("headless", newError(h.Name+" has no other kind of conversation", "remove the line"))
	}
	if b.Headless = b.Headless || h.OnlyHeadless; !b.Headless {
		for _, key := range []string{"command", "args", "mode"} {
			if doc.has(key) {
				return doc.errorFor(key, newError("is only for a headless agent", "remove the line, or set headless = true"))
			}
		}
		return nil
	}
	switch {
	case !h.CanBeHeadless && !h.OnlyHeadless:
		var able []string
		for _, other := range b.harnesses {
			if other.CanBeHeadless || other.OnlyHeadless {
				able = append(able, other.Name)
			}
		}
		return doc.errorFor("headless", newError("the "+h.Name+" harness cannot be", "use the harness "+strings.Join(able, " or ")))
	case h.OnlyHeadless && b.Command == nil:
		return doc.errorFor("harness", newError("needs a command", `add the one that starts the program, such as command = ["my-agent", "--acp"]`))
	case b.Timer == TimerAgent:
		return doc.errorFor("timer", newError("a headless agent has no process to hold a timer", "remove the line"))
	case b.Route != autoRoute:
		return doc.errorFor("route", newError("a headless agent has only one", "remove the line"))
	case !doc.has("timeout"):
		b.Timeout = headlessTimeout
	}
	return nil
}

// checkFresh checks the keys of a job that runs in a conversation of its own. A model
// implies one, because a conversation keeps the model that it was last given.
func (j *jobBuilder) checkFresh(doc *document) error {
	key := "fresh"
	if j.Model != "" {
		if key = "model"; !j.Fresh && doc.has("fresh") {
			return doc.errorFor(key, newError("would stay the model of the agent's conversation", "set fresh = true"))
		}
		j.Fresh = true
	}
	if j.Fresh && !j.agent.Headless {
		return doc.errorFor(key, newError("is only for a headless agent", "give the job to one, which can share this agent's folder; see `heartbeat add --help`"))
	}
	return nil
}

// Kind names the harness, and says if the agent is headless.
func (a Agent) Kind() string {
	if a.Headless {
		return "headless " + a.Harness
	}
	return a.Harness
}

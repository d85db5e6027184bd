package status

import (
	"fmt"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/tick"
)

// A claim is something that an agent should have to itself.
type claim struct {
	reason tick.Reason // of the warning, if it has not
	what   string
}

func claims(a *agent.Agent, lease tick.Lease) (found []claim) {
	// The id of a user's own loop is a name of their choice, so only its process identifies it.
	if owner := lease.Owner.Session; lease.Owned() && !lease.Quit && (a.Hosted() || owner.PID != 0) {
		if a.Hosted() {
			owner.PID = 0
		}
		found = append(found, claim{SharedOwner, owner.String()})
	}
	if room := a.Settings.Room; room != "" {
		if target, err := filepath.EvalSymlinks(room); err == nil {
			room = target
		}
		found = append(found, claim{SharedRoom, room})
	}
	return found
}

// rivals returns the other agents of the home, with nothing but their claims.
func (c collector) rivals(of *Agent) []Agent {
	if len(of.claims) == 0 {
		return nil
	}
	names, _ := c.registry.Home.Names() // what can be listed is compared
	return inParallel(names, func(name string) Agent {
		a, err := c.registry.Open(name)
		if err != nil || name == of.Name {
			return Agent{}
		}
		lease, _ := a.Store.Lease() // its own status names the fault
		return Agent{Name: name, claims: claims(a, lease)}
	})
}

// warnOfOverlaps warns each of agents of what it shares with another, or with one of rivals.
func warnOfOverlaps(agents, rivals []Agent) {
	holders := map[claim][]string{}
	for _, list := range [][]Agent{agents, rivals} {
		for i := range list {
			for _, c := range list[i].claims {
				holders[c] = append(holders[c], list[i].Name)
			}
		}
	}
	for i := range agents {
		a := &agents[i]
		for _, c := range a.claims {
			if names := holders[c]; len(names) > 1 {
				a.Warnings = append(a.Warnings, c.warning(a.Name, names))
			}
		}
	}
}

func (c claim) warning(name string, holders []string) tick.Problem {
	others := holders[0]
	if others == name {
		others = holders[1]
	}
	if more := len(holders) - 2; more > 0 {
		others += fmt.Sprintf(" and %d more", more)
	}
	text := "session %s also has the heartbeat of %s; if each should have its own conversation, run `heartbeat arm %s --session ID`"
	if c.reason == SharedRoom {
		text = "%q is also the room of %s, so their notes mix; to part them, set room in the file of %s"
	}
	return tick.Problem{Reason: c.reason, Detail: fmt.Sprintf(text, c.what, others, name)}
}

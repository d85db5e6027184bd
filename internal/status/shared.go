package status

import (
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/tick"
)

// Warnings are those that several agents have, each with the agents' names.
type Warnings []tick.Problem

// Covers reports whether an agent's warning is among them.
func (ws Warnings) Covers(w tick.Problem) bool { return has(ws, w.Reason) }

// Shared returns one warning for each reason that many agents have in common.
// Where their words differ, it takes more of them to be worth losing the rest.
func Shared(agents []*Agent) (shared Warnings) {
	const many = 4
	type group struct {
		tick.Problem // of the first agent
		names        []string
		varies       bool
	}
	var groups []*group
	for _, a := range agents {
		for _, w := range a.Warnings {
			i := slices.IndexFunc(groups, func(g *group) bool { return g.Reason == w.Reason })
			if i < 0 {
				i, groups = len(groups), append(groups, &group{Problem: w})
			}
			g := groups[i]
			g.names, g.varies = append(g.names, a.Name), g.varies || g.Detail != w.Detail
		}
	}
	for _, g := range groups {
		g.names = slices.Compact(g.names) // an agent may have a reason twice
		switch n := len(g.names); {
		case g.varies && n >= many:
			g.Detail += fmt.Sprintf(" (%s; likewise %s)", g.names[0], some(g.names[1:]))
		case g.varies, n == 1:
			continue
		case n == len(agents):
			g.Detail += " (every agent)"
		default:
			g.Detail += " (" + some(g.names) + ")"
		}
		shared = append(shared, g.Problem)
	}
	return shared
}

// some lists the first few names.
func some(names []string) string {
	const few = 3
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

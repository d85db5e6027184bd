package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fvbommel/sortorder"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/tick"
)

// A Machine is one of a cluster.
type Machine struct {
	Name  string `json:"name"`
	State string `json:"state"`
	tick.Problem
	// Here is set for the machine that made the report.
	Here bool `json:"here"`
	// Attention is set if the machine, or one of its agents, makes status exit 1.
	Attention bool    `json:"attention"`
	Agents    []Brief `json:"agents"`
}

// A Brief is an agent as other machines know it.
type Brief struct {
	Name       string          `json:"name"`
	Verdict    tick.Verdict    `json:"verdict"`
	Reason     tick.Reason     `json:"reason"`
	Generation tick.Generation `json:"generation"`
	Attention  bool            `json:"attention"`
	Shared     bool            `json:"shared"`
}

// addCluster adds what the watchdog knows of this machine's part in its cluster.
func (r *Report) addCluster(h home.Dir, settings config.Cluster) {
	if !settings.IsSet() {
		return
	}
	r.Daemons.Watchdog.Needed = true
	var m tick.Membership
	if r.Daemons.Watchdog.State == daemon.Running && tick.ReadFile(h.Membership(), &m) == nil && m.Fault.Reason != "" {
		r.WarnOfCluster(m.Fault)
	}
}

// WarnOfCluster adds a fault that keeps this machine from its cluster, in place of any older word on it.
func (r *Report) WarnOfCluster(p tick.Problem) {
	p.Detail = installed.Spell(p.Detail)
	r.Warnings = append(slices.DeleteFunc(r.Warnings, func(w tick.Problem) bool { return w.Reason == p.Reason }), p)
	r.apart = true
}

// AddMachines adds the machines of the cluster, trouble first. The agents of the one
// named here are taken from the report, which is newer.
func (r *Report) AddMachines(machines []Machine, here string) {
	verdicts := Verdicts()
	for i := range machines {
		m := &machines[i]
		if m.Here, m.Detail = m.Name == here, installed.Spell(m.Detail); m.Here {
			m.Agents = nil
			for _, a := range r.Agents {
				m.Agents = append(m.Agents, Brief{a.Name, a.Verdict, a.Reason, a.Generation, a.Attention, a.Shared})
			}
		}
		m.Agents = append([]Brief{}, m.Agents...)
		slices.SortFunc(m.Agents, func(a, b Brief) int {
			if order := cmp.Or(first(a.Attention, b.Attention), slices.Index(verdicts, a.Verdict)-slices.Index(verdicts, b.Verdict)); order != 0 {
				return order
			}
			return sortorder.NaturalCompare(a.Name, b.Name)
		})
		m.Attention = m.Attention || len(m.Agents) > 0 && m.Agents[0].Attention
	}
	slices.SortFunc(machines, func(a, b Machine) int {
		return cmp.Or(first(a.Attention, b.Attention), sortorder.NaturalCompare(a.Name, b.Name))
	})
	r.Machines = machines
}

// first orders true before false.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// machinesHeadline sums up the trouble on other machines, or is "".
func (r Report) machinesHeadline() string {
	troubled := slices.DeleteFunc(slices.Clone(r.Machines), func(m Machine) bool { return !m.Attention })
	switch {
	case len(troubled) == 0:
		return ""
	case len(troubled) > 1:
		return fmt.Sprintf("%d of %d machines need attention", len(troubled), len(r.Machines))
	case troubled[0].State == "lost":
		return "The machine " + troubled[0].Name + " is lost"
	}
	return "The machine " + troubled[0].Name + " needs attention"
}

// Tone returns the tone of the machine's state.
func (m Machine) Tone() Tone {
	switch {
	case m.Reason != "":
		return Bad
	case m.Attention:
		return Warn
	case m.State == "up":
		return Good
	}
	return Neutral
}

// Tone returns the tone of the agent's verdict.
func (b Brief) Tone() Tone {
	return (&Agent{Verdict: b.Verdict, Problem: tick.Problem{Reason: b.Reason}, Attention: b.Attention}).Tone()
}

// Tally counts the machine's agents by verdict, as in "1 stale, 12 alive".
func (m Machine) Tally() string {
	counts := map[tick.Verdict]int{}
	for _, a := range m.Agents {
		counts[a.Verdict]++
	}
	var parts []string
	for _, verdict := range Verdicts() {
		if n := counts[verdict]; n > 0 {
			parts = append(parts, strconv.Itoa(n)+" "+string(verdict))
		}
	}
	if m.State == "up" && len(m.Agents) == 0 {
		return "no agents"
	}
	return strings.Join(parts, ", ")
}

// Listed returns the agents that are worth naming: those of a small machine, and of a large
// one, the first that need attention. This machine's own are shown in full elsewhere.
func (m Machine) Listed() []Brief {
	const few = 8
	switch {
	case m.Here:
		return nil
	case len(m.Agents) <= few:
		return m.Agents
	}
	return slices.DeleteFunc(slices.Clone(m.Agents[:few]), func(a Brief) bool { return !a.Attention })
}

func (p *printer) machines(machines []Machine) {
	if len(machines) == 0 {
		return
	}
	const longestName, stateWidth = 24, len("starting  ")
	width := len("MACHINE")
	for _, m := range machines {
		width = max(width, min(len(m.Name), longestName))
		for _, a := range m.Listed() {
			width = max(width, min(indent+len(a.Name), longestName))
		}
	}
	row := func(margin int, name colour, state Tone, cells ...string) {
		p.padTo(margin)
		p.print(name, cells[0])
		p.padTo(max(width, p.column) + 2)
		p.print(cmp.Or(state.colour(), name), cells[1])
		p.padTo(max(width+2+stateWidth, p.column+2))
		p.wrap(map[bool]colour{true: dim}[name == dim], width+2+stateWidth, cells[2])
		p.endLine()
	}
	p.endLine()
	row(0, dim, Neutral, "MACHINE", "STATE", "AGENTS")
	for _, m := range machines {
		about := []string{m.Tally(), m.Detail}
		if m.Here {
			about[0] += " (this machine)"
		}
		row(0, bold, m.Tone(), m.Name, m.State, strings.Trim(strings.Join(about, "; "), "; "))
		for _, a := range m.Listed() {
			row(indent, normal, a.Tone(), a.Name, string(a.Verdict), string(a.Reason))
		}
	}
}

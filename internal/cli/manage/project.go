package manage

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/service/unit"
)

// ListProjects writes the table of an agent's projects.
func ListProjects(a *agent.Agent, now time.Time, out io.Writer) error {
	r := briefing.Room(a)
	projects, focus := r.Projects(briefing.Memory(a)...), briefing.Focus(a)
	if len(projects) == 0 {
		_, err := fmt.Fprintln(out, "There are no projects. A folder in the room becomes one with a PULSE.md, whose front matter has a status.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PROJECT\tPRIORITY\tSTATUS\tHEALTH\tDONE\tTOUCHED\tLAST STOP")
	var nearest room.Project
	for _, p := range projects {
		if p.Open() && p.Done() > nearest.Done() {
			nearest = p
		}
		if p.Path == focus {
			p.Name += " (focus)"
		}
		fmt.Fprintln(table, strings.Join(projectRow(p, now), "\t"))
	}
	if nearest.Name != "" {
		fmt.Fprintf(table, "\nNearest to done: %s, at %.0f%%.\n", plain.Line(nearest.Name), nearest.Done())
	}
	return table.Flush()
}

func projectRow(p room.Project, now time.Time) []string {
	const widest = 50
	if p.Done() > 0 {
		p.Completion = fmt.Sprintf("%.0f%%", p.Done())
	}
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	if day, dated := p.LastTouched(); dated && day.Before(today) {
		p.Touched = fmt.Sprintf("%d d ago", today.Sub(day)/(24*time.Hour))
	} else if day.Equal(today) {
		p.Touched = "today"
	}
	stop, _ := p.LastStop() // it was read a moment ago
	row := []string{p.Name, p.Priority, p.Status, p.Health, p.Completion, p.Touched, stop}
	for i, cell := range row {
		row[i] = cmp.Or(room.Clip(plain.Line(strings.Join(strings.Fields(cell), " ")), widest), "-")
	}
	return row
}

// Focus has the agent work on the project with a name or a file.
func Focus(a *agent.Agent, name string, out io.Writer) error {
	r := briefing.Room(a)
	found := slices.DeleteFunc(r.Projects(briefing.Memory(a)...), func(p room.Project) bool {
		name := strings.TrimSuffix(name, "/")
		return !strings.EqualFold(p.Name, name) && r.Name(p.Path) != name && (!p.HasFolder() || r.Name(filepath.Dir(p.Path)) != name)
	})
	switch {
	case len(found) == 0:
		return fault.Usage("there is no project %.60q", name).Try("`heartbeat room projects` lists them")
	case len(found) > 1:
		return fault.Usage("%d projects have the name %.60q", len(found), name).Try("give its file, such as %s", r.Name(found[0].Path))
	}
	p := found[0]
	if err := briefing.SetFocus(a, &p); err != nil {
		return err
	}
	fmt.Fprintf(out, "The focus of %s is %s, in %s.\n", a.Name, plain.Line(p.Name), plain.Line(r.Name(p.Path)))
	if stop, _ := p.LastStop(); stop != "" { // it was read a moment ago
		fmt.Fprintln(out, "Last stop:\n"+room.Quote(stop))
	}
	wirer, wired := a.Harness.(harness.Wirer)
	if !wired || !a.Harness.Traits().Edits {
		fmt.Fprintln(out, "It is in the briefing. This harness reports no edits, so one in another project brings no question.")
	} else if len(wirer.Check(a.Site())) > 0 { // the hook on edits is wired only now
		_, err := Wire(a, installed.Path(unit.Heartbeat))
		return err
	}
	return nil
}

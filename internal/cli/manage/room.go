package manage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// ErrUnnamed is wrapped in the error of a [Calling] that cannot choose.
var ErrUnnamed = errors.New("this conversation or folder does not single one out")

// Calling opens the named agent; else the only one; else the one whose
// conversation, command or folder we were run from.
func Calling(registry *agent.Registry, name string) (*agent.Agent, error) {
	names, err := registry.Home.Names()
	if name != "" || err != nil || len(names) < 2 {
		return registry.Pick(name)
	}
	var (
		nearest []*agent.Agent
		best    int
	)
	for _, name := range names {
		a, err := registry.Open(name)
		if err != nil {
			continue // status shows what is wrong with it
		}
		switch n := nearness(a); {
		case n > best:
			nearest, best = []*agent.Agent{a}, n
		case n == best && n > 0:
			nearest = append(nearest, a)
		}
	}
	if len(nearest) != 1 {
		return nil, fault.Usage("there are %d agents, and %w", len(names), ErrUnnamed).
			Try("name one, such as --agent %s", names[0])
	}
	return nearest[0], nil
}

// nearness ranks an agent as the caller. It is 0 if nothing points to it.
func nearness(a *agent.Agent) int {
	const anyPath = 1 << 20
	if lease, err := a.Store.Lease(); err == nil && lease.Owned() {
		if finder, ok := a.Harness.(harness.Finder); ok {
			if inside, ok := finder.Caller(); ok && lease.Owner.Is(inside.Session) {
				return anyPath + 2
			}
		}
	}
	if os.Getenv("HEARTBEAT_AGENT") == a.Name {
		return anyPath + 1
	}
	here, _ := os.Getwd() // without one, no folder matches
	here, _ = filepath.EvalSymlinks(here)
	depth := 0
	for _, folder := range []string{a.Settings.Dir, a.Settings.Room} {
		if folder, err := filepath.EvalSymlinks(folder); err == nil && filepath.IsAbs(folder) && strings.HasPrefix(here+"/", folder+"/") {
			depth = max(depth, len(folder))
		}
	}
	return depth
}

// InitRoom creates the agent's room in dir, or in the usual place if that is
// "", and turns it on.
func InitRoom(a *agent.Agent, dir string, out io.Writer) error {
	if a.Fault != nil {
		return a.Fault
	}
	file := a.Home.AgentFile(a.Name)
	saved, err := textfile.Read(file, config.MaxFile)
	if err != nil {
		return err
	}
	text := saved.Raw
	setting, err := roomSetting(a, dir)
	if err == nil && setting != "" {
		text, err = config.Set(text, "room", setting)
	}
	if err == nil {
		a, err = a.Draft(a.Name, text)
	}
	if err != nil {
		return err
	}

	r := briefing.Room(a)
	created, err := r.Init()
	if err == nil && setting != "" {
		err = textfile.Replace(file, text)
	}
	if err != nil {
		return err
	}
	next := "The briefing goes out with the next turn; `heartbeat room brief` shows it."
	if _, hooked := a.Harness.(harness.HookCodec); !hooked && !a.Headless() {
		next = "This harness has no hooks, so have your program pass on what `heartbeat room brief` prints."
	}
	lines := []string{"The room of " + a.Name + " is " + r.Dir, "Created: " + cmp.Or(strings.Join(created, ", "), "nothing, since all was there")}
	if adopted := r.Adopted(); len(adopted) > 0 {
		lines = append(lines, "Adopted: "+strings.Join(adopted, ", "))
	}
	for _, err := range r.Check() {
		lines = append(lines, "Warning: "+fault.Sentence(err))
	}
	for _, sentence := range r.Unread(a.Settings.Briefing.Paths()...).Sentences() {
		lines = append(lines, strings.ToUpper(sentence[:1])+sentence[1:])
	}
	if identity := r.Path(room.Identity); !slices.Contains(r.IdentityFiles(), identity) {
		lines = append(lines, "Say who the agent is in "+r.Name(identity))
	}
	for _, line := range lines {
		fmt.Fprintln(out, plain.Line(line)+".")
	}
	_, err = fmt.Fprintln(out, next)
	return err
}

// roomSetting returns the new value of the setting, or "" to keep the old one.
func roomSetting(a *agent.Agent, dir string) (string, error) {
	switch {
	case strings.HasPrefix(dir, "~"):
		return dir + "/", nil // values are trimmed when read
	case dir != "":
		dir, err := filepath.Abs(dir)
		return dir + "/", err
	case a.Settings.Room != "":
		return "", nil
	case room.Open(a.Settings.Dir, nil).Exists():
		return ".", nil
	}
	return "room", nil
}

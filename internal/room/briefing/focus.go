package briefing

import (
	"os"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// A focus is the project that an agent is to work on.
type focus struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// Strayed is the file of the other project that it has been asked about, since it was
	// last at work in its own.
	Strayed string `json:"strayed,omitempty"`
}

func readFocus(a *agent.Agent) (f focus) {
	_ = tick.ReadFile(a.File(harness.FocusFile), &f) // most agents have none
	return f
}

// Focus returns the file of the project that the agent is to work on, or "".
func Focus(a *agent.Agent) string { return readFocus(a).Path }

// SetFocus gives the agent a project to work on, or with nil none.
func SetFocus(a *agent.Agent, p *room.Project) error {
	if p == nil {
		return os.RemoveAll(a.File(harness.FocusFile))
	}
	return tick.WriteFile(a.File(harness.FocusFile), focus{Name: p.Name, Path: p.Path})
}

// noteEdit asks once about each move into another project's folder.
func noteEdit(a *agent.Agent, path string, reply *harness.Reply) error {
	f := readFocus(a)
	p := Room(a).ProjectAt(path)
	switch {
	case f.Path == "" || p == nil || p.Path == f.Strayed:
		return nil
	case !files.Same(p.Path, f.Path):
		f.Strayed = p.Path
		reply.Context = a.Writer().AskForLastStop(f.Name, f.Path, p.Name)
	case f.Strayed == "" || files.Same(path, f.Path): // recording the last stop is no return
		return nil
	default:
		f.Strayed = ""
	}
	return tick.WriteFile(a.File(harness.FocusFile), f)
}

package agent

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// OpenBlocked is why an agent is unknown while a daemon waits for one of its [Agent.Paths] to open.
const OpenBlocked tick.Reason = "open-blocked"

// Paths returns the user's own files and folders that a daemon opens for the agent.
func (a *Agent) Paths() []string {
	paths := []string{a.Settings.Dir, a.Settings.Prompt, a.Settings.EnvFile}
	for _, job := range a.Settings.Jobs() {
		paths = append(paths, job.Prompt)
		for _, watched := range job.Watch {
			paths = append(paths, filepath.Dir(watched), watched)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// An unopened is a daemon's record of a path that it waits for. Others could not tell,
// because macOS asks for consent to each program apart. It ends with its process.
type unopened struct {
	Path string       `json:"path"`
	By   tick.Session `json:"by"`
}

func unopenedFile(a *Agent, d unit.Daemon) string { return a.File("unopened-" + string(d) + ".json") }

// NoteUnopened records that this daemon waits for a path, and returns the view that
// takes the place of a look meanwhile.
func (a *Agent) NoteUnopened(d unit.Daemon, path string) View {
	var saved unopened
	record := unopened{path, a.Self()}
	if _ = tick.ReadFile(unopenedFile(a, d), &saved); saved != record && tick.WriteFile(unopenedFile(a, d), record) == nil {
		a.Store.Touch()
	}
	v := View{Err: errUnopened(d, path), Now: a.Now()}
	v.Judgement = unknown(a, OpenBlocked, v.Err, v.Now)
	return v
}

// NoteOpened withdraws the record of [Agent.NoteUnopened], if there is one.
func (a *Agent) NoteOpened(d unit.Daemon) {
	if os.Remove(unopenedFile(a, d)) == nil {
		a.Store.Touch()
	}
}

// heldUp returns an error if a running daemon waits for one of the agent's paths.
func heldUp(a *Agent) error {
	for _, d := range unit.Daemons() {
		var record unopened
		if tick.ReadFile(unopenedFile(a, d), &record) == nil && !a.Ended(record.By) {
			return errUnopened(d, record.Path)
		}
	}
	return nil
}

func errUnopened(d unit.Daemon, path string) error {
	return fault.New("`%s run` is waiting for %s to open", d, path).
		Try("on a Mac, answer the prompt on its screen, or allow %s in System Settings > Privacy & Security > Files and Folders; otherwise check that disk", d)
}

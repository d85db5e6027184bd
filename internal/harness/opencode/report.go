package opencode

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// reportFormat rises when a plugin that is still running could be misread. One
// that merely says less keeps its format.
const reportFormat = 1

const maxReport = 16 << 20

// A role is what an OpenCode process was started for.
type role string

const (
	terminal role = "terminal" // shows one session at a time
	server   role = "server"   // hosts many, for clients that come and go
)

// A report is what the plugin says about its process.
type report struct {
	Format  int    `json:"format"`
	PID     int    `json:"pid"`
	Started string `json:"started"`
	Role    role   `json:"role"` // any other is a one-shot run
	Program string `json:"program"`
	// Env holds the values of the [restoredVars] that are set, and Secrets the names
	// of the [secretVars] that are set.
	Env     map[string]string `json:"env"`
	Secrets []string          `json:"withheld"`

	// Plugins lists every plugin that the process has loaded, as file URLs or package names.
	Plugins []string `json:"plugins"`

	// Shown is the session on screen: "" for none, and nil if the screen module is not
	// running.
	Shown *string `json:"shown"`
	// Last is the last session that was on screen. If it was made there, by
	// /new or /fork, Replaced is the one before it.
	Last     string `json:"last"`
	Replaced string `json:"replaced"`

	// Sessions holds the conversations that the process has loaded. What happens in a
	// subagent is attributed to its parent.
	Sessions map[string]sessionState `json:"sessions"`

	spool string
}

// A sessionState describes one conversation.
type sessionState struct {
	// Root is the time of the first message, which a fork shares with its source.
	Root     string             `json:"root"`
	Used     bool               `json:"used"`  // it was made or prompted in this process
	Since    clock.Millis       `json:"since"` // when the open turn began
	Progress clock.Millis       `json:"progress"`
	Dialogs  []string           `json:"dialogs"`
	Asks     map[string]request `json:"asks"` // by the ids in Dialogs
	Undone   bool               `json:"undone"`
	Retry    struct {
		Next    clock.Millis `json:"next"`
		Wait    int64        `json:"wait"` // in milliseconds, from the error until Next
		Message string       `json:"message"`
	} `json:"retry"`
	Open turn `json:"open"`
	Last turn `json:"last"`
}

// A request is what a dialog asks for.
type request struct {
	Tool    string `json:"tool"`
	Subject string `json:"subject"`
}

func spool(site harness.Site) string { return filepath.Join(site.State, name) }

// readReport returns the report of a process. One that an earlier process with
// the same pid left behind counts as missing.
func readReport(dir string, pid int, started string) (report, error) {
	path := filepath.Join(dir, strconv.Itoa(pid)+".json")
	data, err := textfile.Bytes(path, maxReport)
	if err != nil {
		return report{}, err
	}
	r, err := parseReport(data)
	if err != nil {
		return report{}, fmt.Errorf("%s: %w", path, err)
	}
	if r.PID != pid || r.Started != started {
		return report{}, fmt.Errorf("%s is another process's: %w", path, os.ErrNotExist)
	}
	r.spool = dir
	return r, nil
}

func parseReport(data []byte) (report, error) {
	var r report
	if err := json.Unmarshal(data, &r); err != nil {
		return report{}, err
	}
	if r.Format != reportFormat {
		return report{}, fmt.Errorf("the plugin writes format %d, and this program reads %d", r.Format, reportFormat)
	}
	return r, nil
}

// liveReports returns the reports of the processes that still run.
func liveReports(site harness.Site) []report {
	if site.State == "" {
		return nil
	}
	var live []report
	processes, _ := proc.WithFileIn(spool(site)) // Look reports an unreadable folder when it reads the owner's report
	for _, p := range processes {
		if r, err := readReport(spool(site), p.PID, p.Started); err == nil {
			live = append(live, r)
		}
	}
	return live
}

func (r report) shows(id string) bool { return r.Shown != nil && *r.Shown == id }

// The keys of an owner's address. Each of [restoredVars] is one too.
const (
	keySpool   = "spool"
	keyRole    = "role"
	keyProgram = "program"
	keyRoot    = "root"
	keySecrets = "withheld"
)

// owner returns a conversation of the process, with the way to reach and revive it.
func (r report) owner(id string) tick.Owner {
	address := tick.Address{
		keySpool: r.spool, keyRole: string(r.Role), keyProgram: r.Program,
		keyRoot: r.Sessions[id].Root, keySecrets: strings.Join(r.Secrets, " "),
	}
	for _, variable := range restoredVars() {
		harness.Fill(address, tick.Address{variable: r.Env[variable]})
	}
	return tick.Owner{Session: tick.Session{ID: id, PID: r.PID, Started: r.Started}, Address: address.With(pane.Of(r.PID))}
}

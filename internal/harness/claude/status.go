package claude

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// maxStatus is a thousand times the size of a status file.
const maxStatus = 1 << 20

// A status is the file in which a process says what it is doing. It is rewritten
// only when something changes, and a SIGKILL leaves it behind.
type status struct {
	PID        int    `json:"pid"`
	ProcStart  string `json:"procStart"`
	Session    string `json:"sessionId"`
	Dir        string `json:"cwd"`
	Kind       string `json:"kind"`
	Entrypoint string `json:"entrypoint"`
	Socket     string `json:"messagingSocketPath"`
	State      string `json:"status"`
	WaitingFor string `json:"waitingFor"`
	Job        string `json:"jobId"`
	// ParkedJob is set once the process has handed its conversation to a background
	// job. The process still says "idle", but discards messages.
	ParkedJob string `json:"parkedJobId"`
	Spare     bool   `json:"spare"` // started in advance, with no conversation yet

	StartedAt    clock.Millis `json:"startedAt"`
	UpdatedAt    clock.Millis `json:"updatedAt"`
	StateSince   clock.Millis `json:"statusUpdatedAt"`
	SessionSince clock.Millis `json:"sessionSince"`

	process proc.Info
}

// The kinds of session that hold a conversation.
const (
	interactiveKind = "interactive"
	backgroundKind  = "bg"
)

// lasts reports whether the process stays to take further messages. Of headless runs,
// only one that reads a stream does.
func (s status) lasts() bool {
	if !isHeadless(s.Entrypoint) {
		return true
	}
	args, _ := proc.Args(s.PID)
	return slices.Contains(launch.Args(args).Values(inputFlag), "stream-json")
}

func (s status) holds(session string) bool { return s.Session == session && s.ParkedJob == "" }

func statusDir(config string) string { return filepath.Join(config, "sessions") }

func statusFile(config string, pid int) string {
	return filepath.Join(statusDir(config), strconv.Itoa(pid)+".json")
}

func isGone(err error) bool { return errors.Is(err, proc.ErrGone) }

// unreadable is the detail for an error from [statusOf].
func unreadable(err error) string {
	return fmt.Sprintf("cannot tell what Claude Code is doing: %v; resume the conversation, and if that does not help, this version of Claude Code is not supported", err)
}

// readStatus returns the status that a live process wrote. The process is set
// in the result even with an error.
func readStatus(config string, process proc.Info) (status, error) {
	s := status{process: process}
	path := statusFile(config, process.PID)
	data, err := textfile.Bytes(path, maxStatus)
	if err != nil {
		return s, err
	}
	switch err := json.Unmarshal(data, &s); {
	case err != nil:
		return s, fmt.Errorf("%s: %w", path, err)
	case s.Session == "":
		return s, fmt.Errorf("%s names no session", path)
	case s.PID != process.PID || !wrote(process, s):
		return s, fmt.Errorf("%s was not written by the process that now has that pid", path)
	}
	return s, nil
}

// statusOf returns the status of owner's process, or [proc.ErrGone]. It tries a
// few times, because the file is rewritten in place, and is removed just before
// its process ends.
func statusOf(ctx context.Context, owner tick.Owner) (status, error) {
	const tries, interval = 4, 50 * time.Millisecond
	for try := 1; ; try++ {
		process, err := proc.Find(owner.PID, owner.Started)
		if err != nil {
			return status{}, err
		}
		s, err := readStatus(configDir(owner.Address), process)
		if err == nil || try == tries || !clock.Sleep(ctx, interval) {
			return s, err
		}
	}
}

// liveStatuses returns the status of each live process that has a readable one.
func liveStatuses(config string) (all []status, err error) {
	live, err := proc.WithFileIn(statusDir(config))
	for _, process := range live {
		if s, err := readStatus(config, process); err == nil {
			all = append(all, s)
		}
	}
	return all, err
}

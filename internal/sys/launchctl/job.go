package launchctl

import (
	"strconv"
	"strings"
)

// A Job is launchd's view of one service.
type Job struct {
	Loaded  bool
	PID     int    // 0 with no process
	State   string // in launchd's words, as are the rest
	Pending string // why a start is put off, or ""
	Ended   string // how the last process ended, or ""
}

func (j Job) String() string {
	if !j.Loaded {
		return "not loaded"
	}
	text := j.State
	if j.PID == 0 && j.Pending != "" {
		text += ", its start is put off as " + j.Pending
	}
	if j.PID == 0 && j.Ended != "" {
		text += ", " + j.Ended
	}
	return text
}

// parseJob reads the output of `launchctl print`. A job's own fields have one tab
// before them. Nested blocks repeat some of their names, with more.
func parseJob(text string) Job {
	job := Job{Loaded: true}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " = ")
		switch key = strings.TrimPrefix(key, "\t"); key {
		case "pid":
			job.PID, _ = strconv.Atoi(value)
		case "state":
			job.State = value
		case "pended nondemand spawn":
			job.Pending = value
		case "last exit code", "last terminating signal":
			if value != "(never exited)" {
				job.Ended = key + " " + value
			}
		}
	}
	return job
}

package unit

import "howett.net/plist"

// A launchdJob is a daemon's property list. It names no file for standard error,
// because launchd would let that grow without end.
type launchdJob struct {
	Label                string
	UserName             string `plist:",omitempty"`
	ProgramArguments     []string
	EnvironmentVariables map[string]string
	RunAtLoad            bool
	KeepAlive            bool
	ThrottleInterval     int // seconds
	ExitTimeOut          int // seconds
	AbandonProcessGroup  bool
	ProcessType          string
}

func (u Unit) launchd() (string, error) {
	if err := u.validate(); err != nil {
		return "", err
	}
	text, err := plist.MarshalIndent(launchdJob{
		Label:                u.Daemon.Service(),
		UserName:             u.User,
		ProgramArguments:     append(u.command(), "--log-file", u.LogFile()),
		EnvironmentVariables: u.Env,
		RunAtLoad:            true,
		// The daemon is back after any exit, but starts at most once in ten seconds.
		KeepAlive:        true,
		ThrottleInterval: 10,
		ExitTimeOut:      20,
		// An agent that it revived keeps running, at full speed, when it stops.
		AbandonProcessGroup: true,
		ProcessType:         "Interactive",
	}, plist.XMLFormat, "\t")
	return string(text) + "\n", err
}

// launchdCommand returns the command in a property list, or nil if text is not one.
func launchdCommand(text string) []string {
	var job struct{ ProgramArguments []string }
	if _, err := plist.Unmarshal([]byte(text), &job); err != nil {
		return nil
	}
	return job.ProgramArguments
}

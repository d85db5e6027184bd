// Package home gives the paths in the home folder, and lists its agents.
package home

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// A Dir is the absolute path of a home folder, which need not exist.
type Dir string

// Resolve returns the folder named by flag, else by HEARTBEAT_HOME, else the default.
func Resolve(flag string) (Dir, error) {
	path := cmp.Or(flag, os.Getenv("HEARTBEAT_HOME"), "~/.heartbeat")
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fault.Usage("cannot find the home folder: %w", err).Try("pass --home, or set HEARTBEAT_HOME")
		}
		path = filepath.Join(user, rest)
	}
	path, err := filepath.Abs(path)
	return Dir(path), err
}

// IsDefault reports whether a command run with no flag and no variable finds d.
func (d Dir) IsDefault() bool {
	user, err := os.UserHomeDir()
	return err == nil && string(d) == filepath.Join(user, ".heartbeat")
}

// ConfigFile holds the settings that all agents share.
func (d Dir) ConfigFile() string { return d.join("config.toml") }

// Agents is the folder of the agents' settings.
func (d Dir) Agents() string { return d.join("agents") }

// AgentFile holds one agent's settings.
func (d Dir) AgentFile(name string) string { return d.join("agents", name+".toml") }

// States is the folder of the agents' state folders.
func (d Dir) States() string { return d.join("state") }

// State is one agent's state folder.
func (d Dir) State(name string) string { return d.join("state", name) }

// Run is the folder of the daemons' locks and sockets.
func (d Dir) Run() string { return d.join("run") }

// Alerts is the folder of alerts on their way to the human.
func (d Dir) Alerts() string { return d.join("alerts") }

func (d Dir) join(elem ...string) string {
	return filepath.Join(append([]string{string(d)}, elem...)...)
}

// Make creates the folders that are missing.
func (d Dir) Make() error {
	for _, dir := range []string{d.Agents(), d.States(), d.Run()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// AgentName returns the name of the agent that a file in [Dir.Agents] is for.
// Editors' backups and hidden files are for none.
func AgentName(file string) (string, bool) {
	name, ok := strings.CutSuffix(filepath.Base(file), ".toml")
	return name, ok && name != "" && !strings.HasPrefix(name, ".")
}

// MaxAgents is the limit on the agents of one home folder.
const MaxAgents = 20_000

// Names lists the agents, in order. If there are too many, it returns
// [MaxAgents] of them along with the error, so that a daemon can go on.
func (d Dir) Names() ([]string, error) {
	dir, err := os.Open(d.Agents())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer dir.Close()

	var names []string
	for err == nil && len(names) <= MaxAgents {
		var files []string
		files, err = dir.Readdirnames(1000)
		for _, file := range files {
			if name, ok := AgentName(file); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	switch {
	case len(names) > MaxAgents:
		return names[:MaxAgents], d.Full()
	case errors.Is(err, io.EOF):
		return names, nil
	}
	return names, err
}

// Full is the error for a home folder that cannot take another agent.
func (d Dir) Full() error {
	return fault.Usage("%s is limited to %d agents", d, MaxAgents).Try("put the others in a second home folder, with --home")
}

// Pick returns name or, if that is empty, the name of the only agent.
func (d Dir) Pick(name string) (string, error) {
	if name != "" {
		return name, nil
	}
	names, err := d.Names()
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", fault.Usage("there is no agent in %s", d).Try("add one with `heartbeat add NAME`")
	case len(names) > 1:
		return "", fault.Usage("there are %d agents", len(names)).Try("name one, such as %s", names[0])
	}
	return names[0], nil
}

// Machine reads the settings that all agents share. The file is optional.
func (d Dir) Machine() (config.Machine, error) {
	file, err := textfile.Read(d.ConfigFile(), config.MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return config.Machine{}, nil
	} else if err != nil {
		return config.Machine{}, err
	}
	machine, err := config.ParseMachine(d.ConfigFile(), file.Text)
	machine.Warning = file.Warning
	return machine, err
}

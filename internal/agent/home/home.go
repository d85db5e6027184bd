// Package home gives the paths in the home folder, and lists its agents.
package home

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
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

// Membership returns the file in which the watchdog keeps the machine's lease in its cluster.
func (d Dir) Membership() string { return d.join("run", "cluster.json") }

// Alerts is the folder of alerts on their way to the human.
func (d Dir) Alerts() string { return d.join("alerts") }

// Replies is the folder of replies on their way to the human.
func (d Dir) Replies() string { return d.join("replies") }

func (d Dir) join(elem ...string) string {
	return filepath.Join(append([]string{string(d)}, elem...)...)
}

// Make creates the folders that are missing.
func (d Dir) Make() error {
	for _, dir := range []string{d.Agents(), d.States(), d.Run()} {
		if err := files.MakeDir(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// Machine reads the settings that all agents share. The file is optional, but
// a link in its place must lead to one.
func (d Dir) Machine() (config.Machine, error) {
	file, err := textfile.Read(d.ConfigFile(), config.MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return config.Machine{}, files.BrokenLink(d.ConfigFile())
	} else if err != nil {
		return config.Machine{}, err
	}
	machine, err := config.ParseMachine(d.ConfigFile(), file.Text)
	machine.Warning = file.Warning
	return machine, err
}

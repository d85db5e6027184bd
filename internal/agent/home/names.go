package home

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/platform"
)

// AgentName returns the name of the agent that a file in [Dir.Agents] is for.
// Editors' backups and hidden files are for none.
func AgentName(file string) (string, bool) {
	name, ok := strings.CutSuffix(filepath.Base(file), ".toml")
	return name, ok && name != "" && !strings.HasPrefix(name, ".")
}

// MaxAgents is the limit on the agents of one home folder.
const MaxAgents = 20_000

// ErrUnlisted is wrapped in the error for a [Dir.Agents] that cannot be read.
var ErrUnlisted = errors.New("cannot read the agents' settings")

// Names lists the agents, in order. Along with an error it returns those that a
// daemon can go on with: [MaxAgents] of too many, or [Dir.Kept] if the folder
// cannot be read.
func (d Dir) Names() ([]string, error) {
	names, err := list(d.Agents(), AgentName)
	if err != nil {
		if err = d.explain(err); err != nil {
			names = d.Kept()
		}
	}
	if len(names) > MaxAgents {
		return names[:MaxAgents], d.Full()
	}
	return names, err
}

// Listable reports why [Dir.Agents] cannot be read, without reading it.
func (d Dir) Listable() error {
	dir, err := openDir(d.Agents())
	if err != nil {
		return d.explain(err)
	}
	return dir.Close()
}

// explain names the cause of a failure to read [Dir.Agents]. It returns nil for a
// home that merely has no agents yet.
func (d Dir) explain(err error) error {
	switch broken := files.BrokenLink(d.Agents()); {
	case broken != nil:
		return fault.New("%w: %w", ErrUnlisted, broken).Try("%s", fault.Hint(broken))
	case !errors.Is(err, fs.ErrNotExist):
		return fault.New("%w: %w", ErrUnlisted, err).Try("make it a folder that you can read")
	case d.keepsAny():
		return fault.New("%w: %s is missing", ErrUnlisted, d.Agents()).Try("put it back or, to drop all its agents, make an empty one")
	}
	return nil
}

// list returns, in order, the names that keep finds in a folder. It stops once
// they are more than [MaxAgents].
func list(path string, keep func(file string) (name string, ok bool)) ([]string, error) {
	dir, err := openDir(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()

	var names []string
	for err == nil && len(names) <= MaxAgents {
		var batch []string
		batch, err = dir.Readdirnames(1000)
		for _, file := range batch {
			if name, ok := keep(file); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return names, err
}

func anyFile(file string) (string, bool) { return file, true }

func openDir(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
}

// Full is the error for a home folder that cannot take another agent.
func (d Dir) Full() error {
	return fault.Usage("%s is limited to %d agents", d, MaxAgents).Try("put the others in a second home folder, with --home")
}

// Twin returns an error for a name that differs from one of names only in case.
func Twin(names []string, name string) error {
	i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	if i < 0 || slices.Contains(names, name) {
		return nil
	}
	return fault.Usage("there is an agent %q already, and %q differs from it only in case", names[i], name).
		Try("write %q if you mean that one, or choose another name", names[i])
}

// Pick returns name or, if that is empty, the name of the only agent.
func (d Dir) Pick(name string) (string, error) {
	if name != "" && !platform.Mac {
		return name, nil
	}
	names, err := d.Names()
	switch {
	case name != "": // a twin would open the agent's files, and match none of its hooks
		return name, Twin(names, name)
	case len(names) == 1:
		return names[0], nil
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", fault.Usage("there is no agent in %s", d).Try("add one with `heartbeat add NAME`")
	}
	return "", fault.Usage("there are %d agents", len(names)).Try("name one, such as %s", names[0])
}

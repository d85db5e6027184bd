// Package unit writes and reads the files that describe the daemons to a
// service manager: systemd units and launchd property lists.
//
// It does not promise that a service runs, or that the manager has loaded what
// is on disk: it starts no process and changes no file. Nor is it a general
// parser; it reads back what [Unit.Render] wrote, and no drop-in override. In
// return, [Installed] is cheap enough for every status report.
package unit

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Manager is a program that keeps services running.
type Manager string

// The supported managers.
const (
	Systemd Manager = "systemd"
	Launchd Manager = "launchd"
)

// A Daemon is one of the two long-running programs, by the name of its binary.
type Daemon string

// The daemons.
const (
	Heartbeat Daemon = "heartbeat"
	Watchdog  Daemon = "watchdog"
)

// Daemons lists the daemons in the order in which they are started.
func Daemons() []Daemon { return []Daemon{Heartbeat, Watchdog} }

// Service is the manager's name for d. The prefix keeps clear of the watchdog
// and heartbeat services that Debian already has.
func (d Daemon) Service() string { return "agent-" + string(d) }

// FileName is the name of the file that describes d to m.
func (m Manager) FileName(d Daemon) string {
	if m == Launchd {
		return d.Service() + ".plist"
	}
	return d.Service() + ".service"
}

// A Unit says how one daemon is run.
type Unit struct {
	Daemon  Daemon
	Program string            // the absolute path of its binary
	Home    string            // the absolute path of the heartbeat home folder
	User    string            // the account of a system service; empty for a user service
	Env     map[string]string // anyone can read these, so they must hold no secret
}

// Render returns the file that makes m run u. Every value stays text: nothing
// in it is expanded or split.
func (u Unit) Render(m Manager) (string, error) {
	switch m {
	case Systemd:
		return u.systemd()
	case Launchd:
		return u.launchd()
	}
	return "", fmt.Errorf("unknown service manager %q", m)
}

// LogFile is where the daemon logs under launchd, which has no journal.
func (u Unit) LogFile() string {
	return filepath.Join(u.Home, "logs", string(u.Daemon)+".log")
}

func (u Unit) command() []string { return []string{u.Program, "run", "--home", u.Home} }

func (u Unit) validate() error {
	for _, path := range []string{u.Program, u.Home} {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("a service needs an absolute path, not %q", path)
		}
		if !isText(path) {
			return fmt.Errorf("the path %q %s", path, notText)
		}
	}
	// systemd has no way to quote a user's name.
	if !madeOf(u.User, "._-@") {
		return fmt.Errorf("a service cannot run as a user named %q", u.User)
	}
	for _, name := range slices.Sorted(maps.Keys(u.Env)) {
		if name == "" || !madeOf(name, "_") {
			return fmt.Errorf("%q is not the name of a variable", name)
		}
		if !isText(u.Env[name]) {
			return fmt.Errorf("%s=%q %s", name, u.Env[name], notText)
		}
	}
	return nil
}

const notText = "has a control character or a byte that is not UTF-8, which a service file cannot hold"

// isText reports whether both formats can hold s. XML has no escape for most
// control characters, and systemd drops a line that is not clean UTF-8.
func isText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Noncharacter_Code_Point, r)
	})
}

// madeOf reports whether s has only ASCII letters, digits and the given symbols.
func madeOf(s, symbols string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(symbols, r)
	})
}

// Package installed knows what the two programs are called on this machine.
//
// Debian has a watchdog and a heartbeat of its own, so our packages install
// agent-watchdog and agent-heartbeat. Nothing is compiled in: the programs are
// a pair of files in one folder, and whatever comes before "heartbeat" in one
// name comes before "watchdog" in the other.
package installed

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/service/unit"
)

// Name returns what the user types to run the program of d.
func Name(d unit.Daemon) string { return running().prefix + string(d) }

// Path returns the file of d, for a reader whose PATH we do not know. If the
// programs are not in one folder, it returns the name.
func Path(d unit.Daemon) string { return filepath.Join(running().dir, Name(d)) }

// NameBeside returns the name of d in the installation that path belongs to.
func NameBeside(d unit.Daemon, path string) string { return prefixOf(path) + string(d) }

// Spell gives each `quoted command` in text its installed name. Sentences are
// written with the plain names, and pass through here on their way out.
func Spell(text string) string {
	if !strings.Contains(text, "`") { // the usual case, in which the hook need not read the disk
		return text
	}
	return running().spell(text, "`", "`sudo ")
}

// SpellExamples is [Spell] for the indented command lines of a help text.
func SpellExamples(text string) string { return running().spell(text, "  ", "sudo ", "| ") }

// A pair is one installation of the two programs.
type pair struct {
	dir    string // "" unless both are there
	prefix string
}

// running is read once, since an upgrade may remove the files while a daemon runs.
var running = sync.OnceValue(func() pair {
	self, _ := proc.Self() // without it, the plain names are used
	return find(self)
})

// find prefers the folder of path to that of its target: a link outlives an
// upgrade. But a single link does not say what the other program is called.
func find(path string) pair {
	target, _ := filepath.EvalSymlinks(path)
	for _, file := range []string{path, target} {
		if p := (pair{filepath.Dir(file), prefixOf(file)}); p.owns(file) {
			return p
		}
	}
	return pair{prefix: prefixOf(path)}
}

// owns reports whether both programs are there, and file is one of them.
func (p pair) owns(file string) (found bool) {
	for _, program := range unit.Daemons() {
		path := filepath.Join(p.dir, p.prefix+string(program))
		if _, err := exec.LookPath(path); err != nil {
			return false
		}
		found = found || path == file
	}
	return found
}

func prefixOf(path string) string {
	for _, program := range unit.Daemons() {
		if prefix, ok := strings.CutSuffix(filepath.Base(path), string(program)); ok {
			return prefix
		}
	}
	return ""
}

// spell puts the prefix before each program that follows one of the markers.
func (p pair) spell(text string, markers ...string) string {
	if p.prefix == "" {
		return text
	}
	for _, marker := range markers {
		for _, program := range unit.Daemons() {
			word := string(program) + " "
			text = strings.ReplaceAll(text, marker+word, marker+p.prefix+word)
		}
	}
	return text
}

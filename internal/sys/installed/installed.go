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
)

// A Program is the name of one of the two, without a prefix.
type Program string

// The two programs.
const (
	Heartbeat Program = "heartbeat"
	Watchdog  Program = "watchdog"
)

// Name returns what the user types to run p.
func (p Program) Name() string { return running().prefix + string(p) }

// Path returns the file of p, for a reader whose PATH we do not know. If the
// programs are not in one folder, it returns the name.
func (p Program) Path() string { return filepath.Join(running().dir, p.Name()) }

// NameBeside returns the name of p in the installation that path belongs to.
func (p Program) NameBeside(path string) string { return prefixOf(path) + string(p) }

// Spell gives each `quoted command` in text its installed name. Sentences are
// written with the plain names, and pass through here on their way out.
func Spell(text string) string {
	if !strings.Contains(text, "`") { // which spares the hook a look at the disk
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

// running is read once, since an upgrade may take the files from under a daemon.
var running = sync.OnceValue(func() pair {
	self, _ := proc.Self() // without it, the plain names stand
	return find(self)
})

// find prefers the folder of path to that of its target: a link outlives an
// upgrade. But a lone link says nothing of what the other program is called.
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
	for _, program := range []Program{Heartbeat, Watchdog} {
		path := filepath.Join(p.dir, p.prefix+string(program))
		if _, err := exec.LookPath(path); err != nil {
			return false
		}
		found = found || path == file
	}
	return found
}

func prefixOf(path string) string {
	for _, program := range []Program{Heartbeat, Watchdog} {
		if prefix, ok := strings.CutSuffix(filepath.Base(path), string(program)); ok {
			return prefix
		}
	}
	return ""
}

// spell puts the prefix before each program that follows one of the leads.
func (p pair) spell(text string, leads ...string) string {
	if p.prefix == "" {
		return text
	}
	for _, lead := range leads {
		for _, program := range []Program{Heartbeat, Watchdog} {
			word := string(program) + " "
			text = strings.ReplaceAll(text, lead+word, lead+p.prefix+word)
		}
	}
	return text
}

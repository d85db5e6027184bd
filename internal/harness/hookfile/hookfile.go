// Package hookfile edits the hooks in a harness's JSON settings, which several
// harnesses write in one shape:
//
//	{"hooks": {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "…"}]}]}}
//
// The file is the user's. Every byte that is not ours stays as it is, and
// [File.Remove] after [File.Add] gives back the file that was there. It does
// not guard against the harness, or an editor, saving at the same instant.
package hookfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/kballard/go-shellquote"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

// A File is one agent's share of a settings file. An entry is the agent's if
// its command ends in "--agent Agent --home Home".
type File struct {
	Path        string
	Agent, Home string
	// UndoFile is a file of our own, in which Add notes what was there but empty,
	// so that Remove can tell it from what Add made.
	UndoFile string
	// Shell is set for a harness that takes a command only as one string.
	Shell bool
	// Watched is set while a process watches the file's folder. Remove then leaves the
	// folder, or that process would never see the next Add.
	Watched bool
}

// A Hook is one command, run on one event.
type Hook struct {
	Event, Matcher string
	Argv           []string
	Options        Options // Find leaves them out
}

// Options are the further keys of an entry. Each harness knows only some.
type Options struct {
	AsyncRewake bool   `json:"asyncRewake,omitempty"`
	If          string `json:"if,omitempty"`
	Name        string `json:"name,omitempty"`
	Timeout     int    `json:"timeout,omitempty"` // in the harness's own unit
}

// Add makes hooks the agent's only entries. It creates the file if need be.
func (f File) Add(hooks []Hook) error {
	return f.add(func(doc *document, kept *undo) error {
		places := [][]string{{"hooks"}}
		for _, h := range hooks {
			places = append(places, []string{"hooks", h.Event})
			if list := doc.at("hooks", h.Event); list != nil && list.Value.Kind() != '[' {
				return doc.errorAt(list, fmt.Sprintf("the hooks for %q are not a list", h.Event))
			}
		}
		wired := f.entries(doc)
		if len(wired) == 0 {
			kept.record(doc, places)
		}
		f.strip(doc, *kept)
		for _, h := range hooks {
			doc.add(h.Event, f.group(h, wired))
		}
		return nil
	})
}

// add runs an edit that adds to the file, and saves the undo record before the file.
func (f File) add(edit func(*document, *undo) error) error {
	kept, err := readUndo(f.UndoFile)
	if err != nil {
		return err
	}
	dir := filepath.Dir(f.Path)
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
		kept.Folder = true
	}
	if err := files.MakeDir(dir, 0o755); err != nil {
		return err
	}
	return f.locked(func(doc *document) error {
		if err := edit(doc, &kept); err != nil {
			return err
		}
		if err := kept.write(f.UndoFile); err != nil {
			return err
		}
		return doc.save()
	})
}

// Remove takes the agent's entries out, and with them each list, file and
// folder that was there only to hold them.
func (f File) Remove() error {
	return f.remove(func(doc *document, kept undo) bool {
		found := len(f.entries(doc)) > 0
		f.strip(doc, kept)
		return found
	})
}

// remove runs an edit that reports whether it took anything out.
func (f File) remove(edit func(*document, undo) bool) error {
	kept, err := readUndo(f.UndoFile)
	if err != nil {
		return err
	}
	err = f.locked(func(doc *document) error {
		if !edit(doc, kept) {
			return nil
		}
		if !doc.isBare() {
			return doc.save()
		}
		if kept.Blank != nil {
			doc.text = *kept.Blank
		}
		if _, existed := kept.Empty[""]; existed || doc.linked {
			return doc.save()
		}
		if err := os.Remove(f.Path); err != nil {
			return err
		}
		if !kept.Folder && !f.Watched {
			// Unlike os.Remove, this does not remove a link to a folder. It fails, as it
			// should, if anything else is inside.
			_ = syscall.Rmdir(filepath.Dir(f.Path))
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return undo{}.write(f.UndoFile)
}

// locked runs edit while no other agent's Add or Remove can. The lock is on
// the folder, because the file itself is replaced.
func (f File) locked(edit func(*document) error) error {
	lock := flock.New(filepath.Dir(f.Path), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	doc, err := load(f.Path)
	if err != nil {
		return err
	}
	return edit(doc)
}

// An entry is one of the agent's hooks, and where in the document it is.
type entry struct {
	Hook
	line         string // the command, if it is written as one string
	group, index int
}

func (f File) entries(doc *document) []entry {
	var found []entry
	events := doc.at("hooks")
	for _, event := range items(events) {
		if event.value != child(events, event.name) {
			continue // a later key of the same name hides it
		}
		for g, group := range items(event.value) {
			var matcher string
			if m := child(group.value, "matcher"); m != nil {
				_ = decode(m, &matcher) // one of another type is not one that we wrote
			}
			for i, hook := range items(child(group.value, "hooks")) {
				var c command
				if decode(hook.value, &c) != nil {
					continue
				}
				if argv, line := c.words(); f.owns(argv) {
					found = append(found, entry{Hook{Event: event.name, Matcher: matcher, Argv: argv}, line, g, i})
				}
			}
		}
	}
	return found
}

// A command is a program and its arguments or, with no Args, a line for a shell.
type command struct {
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`
}

// owns reports whether a command is one of the agent's.
func (f File) owns(argv []string) bool {
	mark := []string{"--agent", f.Agent, "--home", f.Home}
	return len(argv) > len(mark) && slices.Equal(argv[len(argv)-len(mark):], mark)
}

// words returns the words of a command in either form, and its line if it has one.
func (c command) words() (argv []string, line string) {
	if c.Args != nil {
		return append([]string{c.Command}, c.Args...), ""
	}
	argv, err := shellquote.Split(c.Command)
	if err != nil {
		return nil, ""
	}
	return argv, c.Command
}

// commandLine returns h's command as one string. A command that is already
// wired keeps its quoting, because a harness may trust a hook by a hash of its text.
func commandLine(h Hook, wired []entry) string {
	for _, e := range wired {
		if e.line != "" && e.Event == h.Event && slices.Equal(e.Argv, h.Argv) {
			return e.line
		}
	}
	return plain.Shell(h.Argv...)
}

// group returns the JSON for a matcher group that holds only h.
func (f File) group(h Hook, wired []entry) json.RawMessage {
	type handler struct {
		Type string `json:"type"`
		command
		Options
	}
	c := command{h.Argv[0], h.Argv[1:]}
	if f.Shell {
		c = command{Command: commandLine(h, wired)}
	}
	return encode(struct {
		Matcher string    `json:"matcher,omitempty"`
		Hooks   []handler `json:"hooks"`
	}{h.Matcher, []handler{{"command", c, h.Options}}})
}

// strip removes the agent's entries, and whatever that leaves empty, unless it
// was there and empty before.
func (f File) strip(doc *document, kept undo) {
	for found := f.entries(doc); len(found) > 0 && doc.err == nil; found = f.entries(doc) {
		e := found[0]
		group := items(doc.at("hooks", e.Event))[e.group].value
		if list := child(group, "hooks"); len(items(list)) > 1 {
			doc.cut(list, e.index)
			continue
		}
		doc.cut(doc.at("hooks", e.Event), e.group)
		doc.prune([]string{"hooks", e.Event}, kept.Empty)
	}
}

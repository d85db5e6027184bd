// Package room keeps an agent's notes in a folder of plain Markdown, and makes
// a briefing of them. SELF holds who the agent is, and LIVE what is going on.
//
// The files are the only state, and anyone may edit them. Our writers exclude
// each other and only ever add text, but cannot stop an editor from saving an
// old copy over what they added. Readers take no lock, and read a bounded part
// of each file.
package room

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// A Room is the absolute path of a room's folder.
type Room string

const (
	selfFolder = "SELF"
	liveFolder = "LIVE"
)

// A Page is one of the room's files.
type Page int

// The pages: those of LIVE, then those of SELF.
const (
	Now Page = iota
	Diary
	Todo
	Facts
	Owed
	Awaited
	Baton
	Identity
	Lessons
	Scars
	Wins
	People
	pageCount
)

// A shape is how a page holds its notes.
type shape int

const (
	bullets shape = iota // "- DATE text"
	tasks                // "- [ ] (ID) DATE text", until closed
	entries              // "## DATE TIME", then paragraphs
)

type layout struct {
	file         string
	shape        shape
	title, about string
}

var layouts = [pageCount]layout{
	Now:      {liveFolder + "/now.md", entries, "Now", "What is happening. The last entry is the one that holds."},
	Diary:    {liveFolder + "/diary.md", entries, "Diary", "What happened, oldest first. Entries are added and never changed."},
	Todo:     {liveFolder + "/todo.md", tasks, "To do", "One list item each. A ticked box closes it."},
	Facts:    {liveFolder + "/remember.md", bullets, "Not to forget", "One list item for each fact, newest last."},
	Owed:     {liveFolder + "/owed.md", tasks, "Owed to others", "Who waits, and for what. An item closes with a receipt: proof that it was delivered."},
	Awaited:  {liveFolder + "/awaiting.md", tasks, "Awaited from my human", "Answers and decisions that I have asked for."},
	Baton:    {liveFolder + "/baton.md", entries, "Baton", "Letters to my next self. The last one is given back when my context is compacted."},
	Identity: {selfFolder + "/identity.md", bullets, "Identity", "Who I am, what I am for, and how I work."},
	Lessons:  {selfFolder + "/lessons.md", bullets, "Lessons", "What I have learned."},
	Scars:    {selfFolder + "/scars.md", bullets, "Scars", "What went wrong, and must not be repeated."},
	Wins:     {selfFolder + "/wins.md", bullets, "Wins", "What went well, and why."},
	People:   {selfFolder + "/people.md", bullets, "People", "Who I work with, and what matters to each."},
}

func (l layout) template() string { return "# " + l.title + "\n\n<!-- " + l.about + " -->\n" }

// Path returns the file of a page. A folder that was adopted may spell it in
// another case, such as LIVE/NOW.md.
func (r Room) Path(p Page) string {
	folder, name := filepath.Split(layouts[p].file)
	return matchCase(matchCase(string(r), filepath.Clean(folder)), name)
}

// matchCase returns the path of name in folder, in the case that it has there.
func matchCase(folder, name string) string {
	path := filepath.Join(folder, name)
	if _, err := os.Lstat(path); err == nil {
		return path
	}
	found, _ := os.ReadDir(folder) // whoever opens the path learns what is wrong
	for _, entry := range found {
		if strings.EqualFold(entry.Name(), name) {
			return filepath.Join(folder, entry.Name())
		}
	}
	return path
}

// Name returns a path as the room's texts give it: from the room, if it is inside.
func (r Room) Name(path string) string {
	return strings.TrimPrefix(path, string(r)+"/")
}

// Init creates the pages that are missing, and returns their names.
func (r Room) Init() (created []string, err error) {
	for p := range pageCount {
		path := r.Path(p)
		made, err := create(path, layouts[p].template())
		if err != nil {
			return created, err
		}
		if made {
			created = append(created, r.Name(path))
		}
	}
	return created, nil
}

// Exists reports whether the folder already has SELF or LIVE.
func (r Room) Exists() bool {
	return slices.ContainsFunc([]string{selfFolder, liveFolder}, func(folder string) bool {
		info, err := os.Stat(filepath.Join(string(r), folder))
		return err == nil && info.IsDir()
	})
}

// Check reports the first thing that keeps the room from being read.
func (r Room) Check() error {
	if _, err := os.Stat(string(r)); err != nil {
		return fault.New("%w", err).Try("`heartbeat room init` creates the room")
	}
	for p := range pageCount {
		if s, _ := r.section(p, "", headSize); s.Err != nil {
			return fault.New("%s: %w", r.Path(p), s.Err).Try("%s", cmp.Or(fault.Hint(s.Err), "make it a file that you can read"))
		}
	}
	return nil
}

// create writes a new file, and leaves alone whatever has its name.
func create(path, text string) (made bool, err error) {
	if err := files.MakeDir(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	_, err = f.WriteString(text)
	return true, errors.Join(err, f.Sync(), f.Close(), files.SyncDir(filepath.Dir(path)))
}

// maxIdentityFiles is more than an agent can be asked to read after each compaction.
const maxIdentityFiles = 40

// IdentityFiles lists the Markdown files in SELF that hold more than a title.
func (r Room) IdentityFiles() []string {
	folder := matchCase(string(r), selfFolder)
	found, _ := os.ReadDir(folder) // with no folder there is nothing to read
	var paths []string
	for _, entry := range found {
		if !isMarkdown(entry.Name()) || len(paths) == maxIdentityFiles {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		if head, err := textfile.Head(path, headSize); err == nil && (head.Size > headSize || body(head.Text) != "") {
			paths = append(paths, path)
		}
	}
	return paths
}

func isMarkdown(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".md") && !strings.HasPrefix(name, ".")
}

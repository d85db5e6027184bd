package room

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// indexName is the name of a memory index: a page of links to other notes.
const indexName = "MEMORY.md"

// Bounds on a scan, which may run inside a hook, in a room of any size.
const (
	maxScanned  = 20_000
	maxWarnings = 50
	maxWatched  = 16
)

// A Scan is the result of a search for memory that has gone stale, or that a
// harness would not load.
type Scan struct {
	At       time.Time `json:"at"`
	Warnings []string  `json:"warnings,omitempty"`
	// Watched has the fingerprints of a few paths whose change calls for a new scan.
	Watched map[string]string `json:"marks,omitempty"`
}

// Outdated reports whether a watched path has changed. It costs a few system
// calls however many notes there are, and so it can miss a change.
func (s Scan) Outdated() bool {
	for path, was := range s.Watched {
		if fingerprint(path) != was {
			return true
		}
	}
	return len(s.Watched) == 0
}

// A scanner gathers a scan.
type scanner struct {
	Scan
	room    Room
	visited int
}

// Scan checks every memory index and project file in the room, and in other
// folders of notes, which need not exist.
func (r Room) Scan(ctx context.Context, now time.Time, others ...string) Scan {
	s := scanner{Scan: Scan{At: now, Watched: map[string]string{}}, room: r}
	folders := append([]string{string(r)}, others...)
	for _, folder := range folders {
		s.watch(folder)
	}
	s.checkPages()
	for i, folder := range folders {
		if i > 0 && r.Name(folder) != folder {
			continue // it is inside the room
		}
		// The slash makes the walk follow a folder that is a link.
		if err := filepath.WalkDir(folder+"/", func(path string, entry fs.DirEntry, err error) error {
			return s.visit(ctx, path, entry, err)
		}); err != nil {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s holds too many files, so not all were checked", folder))
		}
	}
	if extra := len(s.Warnings) - maxWarnings; extra > 0 {
		s.Warnings = append(s.Warnings[:maxWarnings], fmt.Sprintf("there are %d more warnings", extra))
	}
	return s.Scan
}

var legacyWarning = "is " + fault.Sentence(textfile.ErrLegacy)

var errTooMany = errors.New("too many files")

func (s *scanner) visit(ctx context.Context, path string, entry fs.DirEntry, err error) error {
	if s.visited++; s.visited > maxScanned || ctx.Err() != nil {
		return errTooMany
	}
	if err != nil {
		return nil // the briefing names the pages that cannot be read
	}
	switch name := entry.Name(); {
	case entry.IsDir() && !strings.HasSuffix(path, "/") && (strings.HasPrefix(name, ".") || name == "node_modules"):
		return fs.SkipDir
	case entry.IsDir() || !isMarkdown(name):
	case strings.EqualFold(name, indexName):
		s.watch(path)
		s.watch(filepath.Dir(path))
		for i, problem := range checkIndex(path) { // these come first
			s.Warnings = slices.Insert(s.Warnings, i, s.room.Name(path)+" "+problem)
		}
	default:
		s.checkNote(path)
	}
	return nil
}

// checkNote checks a Markdown file that may be a project file.
func (s *scanner) checkNote(path string) {
	head, err := textfile.Head(path, headSize) // what cannot be opened is no project file
	if errors.Is(err, textfile.ErrNoMark) {
		s.warn(path, fault.Sentence(cause(err)))
	}
	switch p, err := parseProject(head.Text); {
	case err != nil:
		s.warn(path, "has a status, completion or last_touched that is not valid YAML; put the value in quotes")
	case len(p) > 0:
		s.watch(filepath.Dir(path))
		if problems := p.problems(s.At); len(problems) > 0 {
			s.warn(path, strings.Join(problems, ", and ")+"; move it on, or close it")
		}
	}
}

// checkPages names the pages that are not UTF-8, at the start or in the most
// that a briefing reads of the end.
func (s *scanner) checkPages() {
	for p := range pageCount {
		path := s.room.Path(p)
		head, _ := textfile.Head(path, headSize) // the briefing names the pages that cannot be read
		tail, _ := textfile.Tail(path, listWindow)
		if head.Warning != nil || tail.Warning != nil {
			s.warn(path, legacyWarning)
		}
	}
}

// warn records a problem, in words that follow the file's name.
func (s *scanner) warn(path, problem string) {
	s.watch(path)
	s.Warnings = append(s.Warnings, s.room.Name(path)+" "+problem)
}

func (s *scanner) watch(path string) {
	if _, watched := s.Watched[path]; !watched && len(s.Watched) < maxWatched {
		s.Watched[path] = fingerprint(path)
	}
}

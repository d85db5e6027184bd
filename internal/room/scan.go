package room

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	room     Room
	indexes  []string
	types    map[string]string // by path: the type that a note's front matter gives
	troubled []Project
}

// Scan checks every memory index and project file in the room, and in other folders of
// notes, which need not exist. A briefing may cut the warnings, so the gravest come first.
func (r Room) Scan(ctx context.Context, now time.Time, others ...string) Scan {
	s := scanner{Scan: Scan{At: now, Watched: map[string]string{}}, room: r, types: map[string]string{}}
	for _, folder := range append([]string{r.Dir}, others...) {
		s.watch(folder)
	}
	s.checkPages()
	visited := 0
	for path := range r.Files(others...) {
		if visited++; visited > maxScanned || ctx.Err() != nil {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s holds too many files, so not all were checked", r.Dir))
			break
		}
		if strings.EqualFold(filepath.Base(path), indexName) {
			s.indexes = append(s.indexes, path)
		} else if isMarkdown(path) {
			s.checkNote(path)
		}
	}

	ofFiles := s.Warnings
	s.Warnings = nil
	slices.SortStableFunc(s.troubled, compareProjects)
	urgent, _ := slices.BinarySearchFunc(s.troubled, usualRank, func(p Project, rank int) int { return cmp.Compare(p.rank(), rank) })
	s.warnOfProjects(s.troubled[:urgent])
	for _, path := range s.indexes {
		s.watch(path)
		s.watch(filepath.Dir(path))
		for _, problem := range checkIndex(path, s.types) {
			s.warn(path, problem)
		}
	}
	s.Warnings = append(s.Warnings, ofFiles...)
	s.warnOfProjects(s.troubled[urgent:])
	if extra := len(s.Warnings) - maxWarnings; extra > 0 {
		s.Warnings = append(s.Warnings[:maxWarnings], fmt.Sprintf("there are %d more warnings", extra))
	}
	return s.Scan
}

var legacyWarning = "is " + fault.Sentence(textfile.ErrLegacy)

// checkNote reads the front matter of a Markdown file.
func (s *scanner) checkNote(path string) {
	head, err := textfile.Head(path, headSize) // what cannot be opened is no project file
	if errors.Is(err, textfile.ErrNoMark) {
		s.warn(path, fault.Sentence(cause(err)))
	}
	front := parseFrontMatter(head.Text)
	if kind, typed := front["type"]; typed {
		s.types[path] = kind
	}
	if p := newProject(path, head.Text, front); p != nil && !s.room.isPage(path) {
		if s.watch(filepath.Dir(path)); len(p.problems(s.At)) > 0 {
			s.troubled = append(s.troubled, *p)
		}
	}
}

func (s *scanner) warnOfProjects(troubled []Project) {
	for _, p := range troubled {
		problem := strings.Join(p.problems(s.At), ", and ") + "; move it on, or close it"
		if p.Priority != "" {
			problem = "(" + line(p.Priority, 12) + ") " + problem
		}
		s.warn(p.Path, problem)
	}
}

// checkPages names the pages that are not UTF-8, at the start or in the most
// that a briefing reads of the end.
func (s *scanner) checkPages() {
	for _, path := range slices.Concat(s.room.files[:]...) {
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

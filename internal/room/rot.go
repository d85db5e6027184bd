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

// indexName is the name of a memory index: a page of pointers to other notes.
const indexName = "MEMORY.md"

// Bounds on a survey, which may run inside a hook, in a room of any size.
const (
	maxSurveyed = 20_000
	maxWarnings = 50
	maxMarks    = 16
)

// A Survey is the result of a search for memory that rots in silence.
type Survey struct {
	At       time.Time `json:"at"`
	Warnings []string  `json:"warnings,omitempty"`
	// Marks has the state of a few paths whose change calls for a new survey.
	Marks map[string]string `json:"marks,omitempty"`
}

// Outdated reports whether a marked path has changed. It costs a few system
// calls however many notes there are, and so it can miss a change.
func (s Survey) Outdated() bool {
	for path, was := range s.Marks {
		if markOf(path) != was {
			return true
		}
	}
	return len(s.Marks) == 0
}

// A surveyor gathers a survey.
type surveyor struct {
	Survey
	room    Room
	visited int
}

// Survey checks every memory index and project file in the room, and in other
// folders of notes, which need not exist.
func (r Room) Survey(ctx context.Context, now time.Time, others ...string) Survey {
	s := surveyor{Survey: Survey{At: now, Marks: map[string]string{}}, room: r}
	folders := append([]string{string(r)}, others...)
	for _, folder := range folders {
		s.mark(folder)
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
	return s.Survey
}

var legacyWarning = "is " + fault.Sentence(textfile.ErrLegacy)

var errTooMany = errors.New("too many files")

func (s *surveyor) visit(ctx context.Context, path string, entry fs.DirEntry, err error) error {
	if s.visited++; s.visited > maxSurveyed || ctx.Err() != nil {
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
		s.mark(path)
		s.mark(filepath.Dir(path))
		s.Warnings = slices.Insert(s.Warnings, 0, s.name(path, checkIndex(path))...)
	default:
		s.checkNote(path)
	}
	return nil
}

// checkNote checks a Markdown file that may be a project file.
func (s *surveyor) checkNote(path string) {
	head, err := textfile.Head(path, headSize) // what cannot be opened is no project file
	if errors.Is(err, textfile.ErrNoMark) {
		s.warn(path, fault.Sentence(cause(err)))
	}
	switch p, err := parseProject(head.Text); {
	case err != nil:
		s.warn(path, "has a status, completion or last_touched that is not valid YAML; put the value in quotes")
	case len(p) > 0:
		s.mark(filepath.Dir(path))
		s.warn(path, p.faults(s.At)...)
	}
}

// checkPages names the pages that are not UTF-8, at the start or in the most
// that a briefing reads of the end.
func (s *surveyor) checkPages() {
	for p := range pageCount {
		path := s.room.Path(p)
		head, _ := textfile.Head(path, headSize) // the briefing names the pages that cannot be read
		tail, _ := textfile.Tail(path, listWindow)
		if head.Warning != nil || tail.Warning != nil {
			s.warn(path, legacyWarning)
		}
	}
}

func (s *surveyor) warn(path string, faults ...string) {
	if len(faults) > 0 {
		s.mark(path)
		s.Warnings = append(s.Warnings, s.name(path, faults)...)
	}
}

func (s *surveyor) mark(path string) {
	if _, marked := s.Marks[path]; !marked && len(s.Marks) < maxMarks {
		s.Marks[path] = markOf(path)
	}
}

func (s *surveyor) name(path string, faults []string) []string {
	for i, problem := range faults {
		faults[i] = s.room.Name(path) + " " + problem
	}
	return faults
}

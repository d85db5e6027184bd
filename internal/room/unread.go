package room

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// Unread accounts for the files of a room that the agent is never given, by their names.
type Unread struct {
	// Misplaced are those in LIVE or SELF, where each was surely meant to be read.
	Misplaced []string
	// Searched are the other notes, which only a search finds.
	Searched []string
	// Ignored are no notes at all.
	Ignored []string
}

// Unread sorts out the files that are no page, identity file, project or a part of the
// memory index. The briefed files count as read too.
func (r Room) Unread(briefed ...string) (u Unread) {
	read := slices.Concat(briefed, r.root.find(indexName), r.IdentityFiles())
	for _, index := range r.root.find(indexName) {
		head, _ := textfile.Head(index, indexWindow) // the scan names one that cannot be read
		read = append(read, pointedTo(index, head.Text)...)
	}
	for path, err := range r.Files() {
		name := r.Name(path)
		if err != nil && !errors.Is(err, ErrNotText) {
			name += " (" + fault.Sentence(err) + ")"
		}
		switch folder := filepath.Dir(path); {
		case r.isPage(path), slices.Contains(read, path):
		case err == nil && (isBlank(path) || r.project(path) != nil):
		case folder == r.live.path, folder == r.self.path:
			u.Misplaced = append(u.Misplaced, name)
		case err == nil:
			u.Searched = append(u.Searched, name)
		default:
			u.Ignored = append(u.Ignored, name)
		}
	}
	return u
}

// Sentences returns one for each kind that there is, the misplaced first.
func (u Unread) Sentences() (all []string) {
	add := func(names []string, format string) {
		if len(names) > 0 {
			all = append(all, fmt.Sprintf(format, Several(names)))
		}
	}
	add(u.Misplaced, "not read for the briefing: %s; name each in room_pages or room_files")
	add(u.Searched, "read only by search: %s")
	add(u.Ignored, "not read at all: %s")
	return all
}

// Several lists the first of some names, and counts the rest.
func Several(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

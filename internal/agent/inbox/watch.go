package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// MaxWatched is the limit on the files and folders that one job watches.
const MaxWatched = 10_000

// A Snapshot is what a job's watched files looked like.
type Snapshot struct {
	Watch []string          `json:"watch"` // the job's setting
	Files map[string]string `json:"files"` // by path: the size and the time of the last write
	// Folders are those in which an event may mean a change.
	Folders []string `json:"-"`
}

// Scan looks at the paths, and at all that is below them except the folder skip.
// A path that does not exist has no files yet.
func Scan(watch []string, skip string) (Snapshot, error) {
	s := Snapshot{Watch: watch, Files: map[string]string{}}
	for _, path := range watch {
		s.Folders = append(s.Folders, nearestFolder(path))
		for _, match := range matches(path) {
			if err := s.walk(match, skip); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}

// matches returns path or, if nothing has that very name, what its last part matches.
func matches(path string) (found []string) {
	if files.Exists(path) {
		return []string{path}
	}
	dir, pattern := filepath.Split(path)
	entries, _ := os.ReadDir(dir) // it may come later
	for _, e := range entries {
		if ok, _ := filepath.Match(pattern, e.Name()); ok && !isScratch(e.Name()) {
			found = append(found, filepath.Join(dir, e.Name()))
		}
	}
	return found
}

func (s *Snapshot) walk(root, skip string) error {
	info, err := os.Stat(root)
	if err != nil || !info.IsDir() {
		s.add(root, info)
		return nil
	}
	root += "/" // so that a link to a folder is followed
	return filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		switch ignored := path != root && (isScratch(filepath.Base(path)) || path == skip); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return fault.New("%w", err).Try("make it readable, or watch something else")
		case len(s.Files)+len(s.Folders) >= MaxWatched:
			return fault.New("%s holds more than %d files and folders", root, MaxWatched).Try("watch a smaller folder, or move old files out of it")
		case ignored && e.IsDir():
			return fs.SkipDir
		case e.IsDir():
			s.Folders = append(s.Folders, filepath.Clean(path))
		case !ignored:
			info, _ := e.Info()
			s.add(path, info)
		}
		return nil
	})
}

// add notes a file, unless it has just gone. The path is made fit for JSON, which
// would otherwise change it at each save.
func (s *Snapshot) add(path string, info fs.FileInfo) {
	if info != nil {
		s.Files[strings.ToValidUTF8(path, "?")] = fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
	}
}

// isScratch reports whether a name is hidden, or that of an editor's or a download's own file.
func isScratch(name string) bool {
	return name[0] == '.' || name[0] == '#' || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{".swp", ".tmp", ".part", ".crdownload"}, filepath.Ext(name))
}

func nearestFolder(path string) string {
	dir := filepath.Dir(path)
	for !files.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// ChangesSince returns what differs from an earlier snapshot, by path.
func (s Snapshot) ChangesSince(old Snapshot) (changes []tick.FileChange) {
	for path, mark := range s.Files {
		if old.Files[path] != mark {
			changes = append(changes, tick.FileChange{Name: path, At: changeTime(path)})
		}
	}
	for path := range old.Files {
		if _, there := s.Files[path]; !there {
			changes = append(changes, tick.FileChange{Name: path, At: changeTime(nearestFolder(path)), Removed: true})
		}
	}
	slices.SortFunc(changes, func(a, b tick.FileChange) int { return cmp.Compare(a.Name, b.Name) })
	return changes
}

// Equal reports whether no file differs.
func (s Snapshot) Equal(other Snapshot) bool { return maps.Equal(s.Files, other.Files) }

// changeTime is not the time of the last write, which a file keeps when it is moved.
func changeTime(path string) time.Time {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return time.Time{}
	}
	return time.Unix(info.Ctim.Unix())
}

// Snapshots is the folder of the snapshots whose changes have been dealt with.
type Snapshots struct{ Dir string }

func (d Snapshots) path(job string) string { return filepath.Join(d.Dir, job+".json") }

// Load returns a job's snapshot, if it has one of these paths.
func (d Snapshots) Load(job string, watch []string) (s Snapshot, ok bool) {
	err := tick.ReadFile(d.path(job), &s)
	return s, err == nil && slices.Equal(s.Watch, watch)
}

// Save replaces a job's snapshot.
func (d Snapshots) Save(job string, s Snapshot) error {
	if err := files.MakeDir(d.Dir, 0o700); err != nil {
		return err
	}
	return tick.WriteFile(d.path(job), s)
}

// Remove deletes a job's snapshot, so that a later job of its name starts afresh.
func (d Snapshots) Remove(job string) { _ = os.Remove(d.path(job)) }

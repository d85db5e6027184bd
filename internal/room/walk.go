package room

import (
	"errors"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/files"
)

// Why a file is not searched.
var (
	ErrNotText = errors.New("neither Markdown nor plain text")
	errOutside = errors.New("a link that leads out of the room")
)

// folders returns the room, and each folder that a walk of the room would not reach.
func (r Room) folders(others []string) []string {
	all := []string{r.Dir}
	for _, folder := range slices.Concat([]string{r.self.path, r.live.path}, others) {
		target, err := filepath.EvalSymlinks(folder)
		reached := func(walked string) bool {
			return within(walked, target) && !strings.Contains(strings.TrimPrefix(target, files.RealPath(walked)), "/.")
		}
		if err == nil && !slices.ContainsFunc(all, reached) {
			all = append(all, folder)
		}
	}
	return all
}

// within reports whether a path that has no links lies in a folder.
func within(folder, target string) bool {
	return strings.HasPrefix(target+"/", files.RealPath(folder)+"/")
}

// Files yields each file in the room and in other folders of notes, which need not exist.
// The error says why it is no note. Hidden files and node_modules are left out, and a
// link is followed only if it stands for a page, SELF or LIVE.
func (r Room) Files(others ...string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		folders, more := r.folders(others), true
		pages := slices.Concat(r.files[:]...)
		for _, folder := range folders {
			// The slash makes the walk follow a folder that is a link.
			_ = filepath.WalkDir(folder+"/", func(path string, entry fs.DirEntry, err error) error { // each error is yielded
				isTop := strings.HasSuffix(path, "/")
				switch {
				case !more:
					return fs.SkipAll
				case err != nil:
					more = yield(path, cause(err))
				case entry.IsDir() && !isTop && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
					return fs.SkipDir
				case entry.IsDir(), strings.HasPrefix(entry.Name(), "."):
				case slices.Contains(pages, path):
					pages, more = slices.DeleteFunc(pages, func(page string) bool { return page == path }), yield(path, nil)
				case entry.Type()&fs.ModeSymlink != 0:
					if target := files.RealPath(path); target == path || !slices.ContainsFunc(folders, func(f string) bool { return within(f, target) }) {
						more = yield(path, errOutside)
					}
				case isText(path):
					more = yield(path, nil)
				default:
					more = yield(path, ErrNotText)
				}
				return nil
			})
		}
		for _, path := range pages {
			more = more && (!files.Exists(path) || yield(path, nil))
		}
	}
}

func isText(path string) bool { return isMarkdown(path) || hasExtension(path, ".txt") }

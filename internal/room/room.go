// Package room keeps an agent's notes in a folder of plain Markdown, and makes
// a briefing of them. SELF holds who the agent is, and LIVE what is going on.
//
// The files are the only state, and anyone may edit them. Our writers exclude
// each other and lose no text, but cannot stop an editor from saving an old copy
// over what they added. Readers take no lock, and read a bounded part of each file.
package room

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// A Room is a folder of notes, with the files that its pages had when it was opened.
type Room struct {
	// Dir is absolute.
	Dir string

	root, self, live folder
	// files has at least one for each page. All are read, and notes go to the last.
	files [pageCount][]string
}

// A folder is a path, with the names that were in it.
type folder struct {
	path  string
	names []string
}

func readFolder(path string) folder {
	f := folder{path: path}
	if dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0); err == nil { // whoever opens a page learns what is wrong
		f.names, _ = dir.Readdirnames(0)
		dir.Close()
	}
	return f
}

// find returns the paths that have a name in any case. The exact spelling comes last.
func (f folder) find(name string) (paths []string) {
	for _, found := range f.names {
		if found != name && strings.EqualFold(found, name) {
			paths = append(paths, filepath.Join(f.path, found))
		}
	}
	if slices.Sort(paths); slices.Contains(f.names, name) {
		paths = append(paths, filepath.Join(f.path, name))
	}
	return paths
}

// pathOf returns the best of [folder.find], or else the path that name would have.
func (f folder) pathOf(name string) string {
	if paths := f.find(name); len(paths) > 0 {
		return paths[len(paths)-1]
	}
	return filepath.Join(f.path, name)
}

// Open finds the pages in dir, which need not exist. The user may have named the
// files of some, by [Page.String] and from dir.
func Open(dir string, named map[string]string) Room {
	r := Room{Dir: dir, root: readFolder(dir)}
	r.self, r.live = readFolder(r.root.pathOf(selfFolder)), readFolder(r.root.pathOf(liveFolder))
	for p := range pageCount {
		r.files[p] = r.adopt(p)
	}
	for p := range pageCount {
		if path, ok := named[p.String()]; ok {
			path = r.resolve(path)
			for other := range pageCount { // the setting outranks the file's name
				r.files[other] = slices.DeleteFunc(r.files[other], func(found string) bool { return found == path })
			}
			r.files[p] = append(r.files[p], path)
		}
	}
	for p := range pageCount {
		if len(r.files[p]) == 0 {
			r.files[p] = []string{r.ownPath(p)}
		}
	}
	return r
}

// ownPath returns the file that we would give a page.
func (r Room) ownPath(p Page) string {
	if p >= Identity {
		return r.self.pathOf(p.String() + ".md")
	}
	return r.live.pathOf(p.String() + ".md")
}

// adopt returns the files that a page has by their names. Notes go on into a file
// of ours that has some, and otherwise into one with a name of the user's own.
func (r Room) adopt(p Page) []string {
	anywhere := func(name string) []string {
		return slices.Concat(r.root.find(name), r.self.find(name), r.live.find(name))
	}
	own, same, theirs := r.ownPath(p), anywhere(p.String()+".md"), anywhere(aliases[p])
	i := slices.Index(same, own)
	switch {
	case i < 0:
		return append(same, theirs...)
	case len(theirs) > 0 && isBlank(own):
		return append(same, theirs...)
	}
	return slices.Concat(theirs, same[:i], same[i+1:], []string{own})
}

// isBlank reports whether a file can be read, and holds no more than a title.
func isBlank(path string) bool {
	head, err := textfile.Head(path, headSize)
	return err == nil && head.Size <= headSize && body(head.Text) == ""
}

// Path returns the file to which a page's notes go.
func (r Room) Path(p Page) string { return r.files[p][len(r.files[p])-1] }

// isPage reports whether a file is that of a page.
func (r Room) isPage(path string) bool {
	return slices.ContainsFunc(r.files[:], func(paths []string) bool { return slices.Contains(paths, path) })
}

// Name returns a path as the room's texts give it: from the room, if it is inside.
func (r Room) Name(path string) string { return strings.TrimPrefix(path, r.Dir+"/") }

// resolve is the inverse of [Room.Name].
func (r Room) resolve(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(r.Dir, name)
}

// Init creates the pages that are missing, and returns their names.
func (r Room) Init() (created []string, err error) {
	for p := range pageCount {
		if p.onDemand() {
			continue
		}
		made, err := r.createPage(p)
		if err != nil {
			return created, err
		}
		if made {
			created = append(created, r.Name(r.Path(p)))
		}
	}
	return created, nil
}

func (r Room) createPage(p Page) (made bool, err error) {
	if isJSON(r.Path(p)) {
		return create(r.Path(p), "[]\n")
	}
	return create(r.Path(p), layouts[p].template())
}

// Adopted describes each file that stands for a page under another path than ours.
func (r Room) Adopted() (found []string) {
	for p, paths := range r.files {
		for _, path := range paths {
			if r.Name(path) != layouts[p].file && files.Exists(path) {
				found = append(found, r.Name(path)+" as "+Page(p).String())
			}
		}
	}
	return found
}

// Missing returns those of the files that were named to [Open] which are not there.
func (r Room) Missing(named map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Values(named)), func(name string) bool { return files.Exists(r.resolve(name)) })
}

// Exists reports whether the folder already has SELF or LIVE.
func (r Room) Exists() bool {
	return slices.ContainsFunc([]string{selfFolder, liveFolder}, func(folder string) bool {
		info, err := os.Stat(filepath.Join(r.Dir, folder))
		return err == nil && info.IsDir()
	})
}

// Check reports each thing that keeps the room, or a page of it, from being read.
func (r Room) Check() (faults []error) {
	if _, err := os.Stat(r.Dir); err != nil {
		return []error{fault.New("%w", err).Try("`heartbeat room init` creates the room")}
	}
	for p, paths := range r.files {
		for _, path := range paths {
			if s, _ := r.section(Page(p), path, headSize); s.Err != nil {
				faults = append(faults, fault.New("%s: %w", path, s.Err).Try("%s", cmp.Or(fault.Hint(s.Err), "make it a file that you can read")))
			}
		}
	}
	return faults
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

// IdentityFiles lists the Markdown files in SELF that hold more than a title, and
// those elsewhere that stand for its pages.
func (r Room) IdentityFiles() (paths []string) {
	all := slices.Concat(r.files[Identity:]...)
	for _, name := range r.self.names {
		all = append(all, filepath.Join(r.self.path, name))
	}
	slices.Sort(all)
	for _, path := range slices.Compact(all) {
		if len(paths) == maxIdentityFiles || !isMarkdown(path) {
			continue
		}
		if head, err := textfile.Head(path, headSize); err == nil && (head.Size > headSize || body(head.Text) != "") {
			paths = append(paths, path)
		}
	}
	return paths
}

// InSelf reports whether a file is directly in SELF.
func (r Room) InSelf(path string) bool { return filepath.Dir(path) == r.self.path }

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension) && !strings.HasPrefix(filepath.Base(path), ".")
}

func isMarkdown(path string) bool { return hasExtension(path, ".md") }

func isJSON(path string) bool { return hasExtension(path, ".json") }

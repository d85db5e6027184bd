package daemon

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/platform"
	"github.com/heartbeat/heartbeat/tick"
)

// A fileWatcher turns file events into the names of the agents to look at. It watches
// folders, never files, because a watch on a file dies with its first rename.
// It watches each by its real name, since events come under only one.
// Events are hints: every step reads the files afresh.
//
// On macOS it watches no folder but the home's own. There kqueue opens all that is in a
// folder, which costs a descriptor each, and can block every event on a privacy prompt.
// So it watches a followed file itself, anew at each step, and the rest is polled.
type fileWatcher struct {
	*fsnotify.Watcher
	home  home.Dir
	added sync.Map // by path, on macOS: the fs.FileInfo of what is watched there

	mu       sync.Mutex
	homes    map[string]string // by real name: the home's own folders
	followed interests         // in files outside the home's folders
	contents interests         // in any change inside a folder
	watches  map[string]int    // by path: how many readers each has
}

func watchFiles(h home.Dir) (*fileWatcher, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	return &fileWatcher{
		Watcher: watcher, home: h, watches: map[string]int{},
		followed: newInterests(watchFor), contents: newInterests(filepath.Clean),
	}, nil
}

// watchHome sets the watches that concern every agent. The folders may be new
// ones, and one that is out of reach does not keep the others from being watched.
func (f *fileWatcher) watchHome() error {
	h := f.home
	errs := []error{files.MakeDir(h.States(), 0o700)}
	if h.Listable() == nil { // or an empty folder would pass for the one that is lost
		errs = append(errs, files.MakeDir(h.Agents(), 0o700))
	}

	homes, shared := map[string]string{}, []string{h.ConfigFile(), clock.ZoneFile()}
	for _, dir := range homeFolders(h) {
		if isLink(dir) {
			shared = append(shared, dir)
		}
		if files.Exists(dir) {
			homes[files.RealPath(dir)] = dir
		}
	}
	f.mu.Lock()
	for dir := range f.homes {
		if homes[dir] == "" && f.watches[dir] == 0 {
			f.remove(dir)
		}
	}
	f.homes = homes
	f.mu.Unlock()
	for dir := range homes {
		errs = append(errs, f.add(dir))
	}

	if platform.Mac { // the layout is polled, and it holds the rest
		return cmp.Or(errs...)
	}
	f.follow(everyone, shared...)
	if zone := clock.ZoneFile(); zone != "" {
		_ = f.Add(files.RealPath(zone)) // one that is mounted into a container changes with no event in its folder
	}
	return cmp.Or(errs...)
}

func homeFolders(h home.Dir) []string { return []string{string(h), h.Agents(), h.States(), h.Run()} }

// inHome returns the home's own name for a path in an event, if it has one.
func (f *fileWatcher) inHome(path string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if dir := f.homes[path]; dir != "" {
		return dir
	}
	if dir := f.homes[filepath.Dir(path)]; dir != "" {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// follow replaces the further files whose changes concern an agent. A link is
// followed at both ends. It reports whether a file must be polled for instead.
func (f *fileWatcher) follow(name string, paths ...string) (unwatched bool) {
	var wanted []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		if filepath.Dir(path) != f.home.Agents() {
			wanted = append(wanted, filepath.Join(realDir(path), filepath.Base(path)))
		}
		wanted = append(wanted, targets(path)...)
	}
	if platform.Mac { // kqueue cannot watch a link itself
		unwatched = slices.ContainsFunc(wanted, isLink)
		wanted = slices.DeleteFunc(wanted, isLink)
	}
	f.replace(f.followed, name, wanted)
	// A folder's watch seldom fails, but that of a file does whenever it is missing.
	return !f.watch(f.followed, wanted) && platform.Mac || unwatched
}

// maxWatches keeps both daemons to half of the 8,192 that a user has on an older Linux.
const maxWatches = 2048

// hasRoomFor reports whether an agent's prompt may be followed. One that is not is
// still read before each beat.
func (f *fileWatcher) hasRoomFor(name string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.watches) < maxWatches || f.followed.paths[name] != nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// targets returns each file that a chain of links leads to. The last need not
// exist, so that its return is seen.
func targets(path string) (chain []string) {
	const maxLinks = 8
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = realDir(path) + "/" + target
		}
		target = strings.TrimRight(target, "/") // as a shell completes a folder's name
		path = filepath.Join(realDir(target), filepath.Base(target))
		chain = append(chain, path)
	}
	return chain
}

// realDir returns the folder that holds path, by a name with no link in it.
func realDir(path string) string {
	dir, _ := filepath.Split(path) // not Dir, which would cancel a link against ".."
	return files.RealPath(dir)
}

// concerns returns the agents that an event is about. If settled is false, the
// file may be in the middle of being written or deleted.
func (f *fileWatcher) concerns(e fsnotify.Event) (names []string, settled bool) {
	path := f.inHome(e.Name)
	switch dir, base := filepath.Dir(path), filepath.Base(path); dir {
	case f.home.States():
		return []string{strings.TrimSuffix(base, tick.LockSuffix)}, e.Has(fsnotify.Chmod) && strings.HasSuffix(base, tick.LockSuffix)
	case f.home.Agents():
		if name, ok := home.AgentName(base); ok {
			names = append(names, name)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Concat(names, f.followed.readers[e.Name], f.contents.readers[filepath.Dir(e.Name)]), false
}

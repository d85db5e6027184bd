package daemon

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/tick"
)

// A fileWatcher turns file events into the names of the agents to look at. It watches
// folders, never files, because a watch on a file dies with its first rename.
// Events are hints: every step reads the files afresh.
type fileWatcher struct {
	*fsnotify.Watcher
	home home.Dir

	mu       sync.Mutex
	followed map[string][]string // by agent: files outside the home's folders
	readers  map[string][]string // by file: the agents that follow it
	folders  map[string]int      // how many followed files lie in each
}

func watchFiles(h home.Dir) (*fileWatcher, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	return &fileWatcher{
		Watcher: watcher, home: h,
		followed: map[string][]string{}, readers: map[string][]string{}, folders: map[string]int{},
	}, nil
}

// watchHome sets the watches on the home's folders, which may be new ones.
func (f *fileWatcher) watchHome() error {
	if err := f.home.Make(); err != nil {
		return err
	}
	for _, dir := range f.homeFolders() {
		if err := f.Add(dir); err != nil {
			return err
		}
	}
	return nil
}

func (f *fileWatcher) homeFolders() []string {
	return []string{string(f.home), f.home.Agents(), f.home.States(), f.home.Run()}
}

// follow replaces the further files whose changes concern an agent. A link is
// followed at both ends.
func (f *fileWatcher) follow(name string, paths ...string) {
	var wanted []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		if filepath.Dir(path) != f.home.Agents() {
			wanted = append(wanted, path)
		}
		wanted = append(wanted, targets(path)...)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	for _, path := range wanted {
		f.readers[path] = append(f.readers[path], name)
		f.folders[filepath.Dir(path)]++
		_ = f.Add(filepath.Dir(path)) // tried again at each step, which also repairs a watch gone deaf
	}
	for _, path := range f.followed[name] {
		i := slices.Index(f.readers[path], name)
		if f.readers[path] = slices.Delete(f.readers[path], i, i+1); len(f.readers[path]) == 0 {
			delete(f.readers, path)
		}
		dir := filepath.Dir(path)
		if f.folders[dir]--; f.folders[dir] == 0 {
			delete(f.folders, dir)
			if !slices.Contains(f.homeFolders(), dir) {
				_ = f.Remove(dir) // it may have gone with its folder
			}
		}
	}
	if f.followed[name] = wanted; len(wanted) == 0 {
		delete(f.followed, name)
	}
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
		path = filepath.Join(realDir(target), filepath.Base(target))
		chain = append(chain, path)
	}
	return chain
}

// realDir returns the folder that holds path, by a name with no link in it.
func realDir(path string) string {
	dir, _ := filepath.Split(path) // not Dir, which would cancel a link against ".."
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// concerns returns the agents that an event is about. If settled is false, the
// file may be in the middle of being written or deleted.
func (f *fileWatcher) concerns(e fsnotify.Event) (names []string, settled bool) {
	switch dir, base := filepath.Dir(e.Name), filepath.Base(e.Name); dir {
	case f.home.States():
		return []string{strings.TrimSuffix(base, tick.LockSuffix)}, e.Has(fsnotify.Chmod) && strings.HasSuffix(base, tick.LockSuffix)
	case f.home.Agents():
		if name, ok := home.AgentName(base); ok {
			names = append(names, name)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return append(names, f.readers[e.Name]...), false
}

// affectsAll reports whether an event may concern every agent, or our watches.
func (f *fileWatcher) affectsAll(e fsnotify.Event) bool {
	return e.Name == f.home.ConfigFile() || slices.Contains(f.homeFolders(), e.Name)
}

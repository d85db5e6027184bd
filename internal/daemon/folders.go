package daemon

import (
	"slices"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/platform"
)

// followFolders replaces the folders in which any change concerns an agent. It reports
// whether the agent must be looked at again: at once if a folder is new, since it may
// have changed before it was watched, and now and then if one cannot be watched.
func (f *fileWatcher) followFolders(name string, dirs []string) (isNew, unwatched bool) {
	if platform.Mac {
		return false, len(dirs) > 0
	}
	wanted := make([]string, len(dirs))
	for i, dir := range dirs {
		wanted[i] = files.RealPath(dir)
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)

	isNew = f.replace(f.contents, name, wanted)
	return isNew, !f.watch(f.contents, wanted)
}

// interests says which agents care about which paths.
type interests struct {
	paths   map[string][]string // by agent
	readers map[string][]string // by path: those agents
	// watchFor returns what to watch for a path.
	watchFor func(path string) string
}

func newInterests(watchFor func(string) string) interests {
	return interests{paths: map[string][]string{}, readers: map[string][]string{}, watchFor: watchFor}
}

// replace sets an agent's paths, and ends the watches that are left with no reader.
// It reports whether one of the paths is new to the agent.
func (f *fileWatcher) replace(in interests, name string, paths []string) (isNew bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, path := range paths {
		isNew = isNew || !slices.Contains(in.readers[path], name)
		in.readers[path] = append(in.readers[path], name)
		f.watches[in.watchFor(path)]++
	}
	for _, path := range in.paths[name] {
		dropReader(in.readers, path, name)
		f.release(in.watchFor(path))
	}
	if in.paths[name] = paths; len(paths) == 0 {
		delete(in.paths, name)
	}
	return isNew
}

// watch reports whether all the paths could be watched. It is tried again at each step, which
// also repairs a watch that has gone deaf. It holds no lock, because opening a path can block.
func (f *fileWatcher) watch(in interests, paths []string) (ok bool) {
	ok = true
	for _, path := range paths {
		ok = f.add(in.watchFor(path)) == nil && ok
	}
	return ok
}

func (f *fileWatcher) release(path string) {
	if f.watches[path]--; f.watches[path] == 0 {
		delete(f.watches, path)
		if f.homes[path] == "" {
			f.remove(path)
		}
	}
}

func dropReader(readers map[string][]string, path, name string) {
	i := slices.Index(readers[path], name)
	if readers[path] = slices.Delete(readers[path], i, i+1); len(readers[path]) == 0 {
		delete(readers, path)
	}
}

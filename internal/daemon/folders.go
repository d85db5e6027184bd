package daemon

import (
	"slices"
)

// followFolders replaces the folders in which any change concerns an agent. It reports
// whether the agent must be looked at again: at once if a folder is new, since it may
// have changed before it was watched, and now and then if one cannot be watched.
func (f *fileWatcher) followFolders(name string, dirs []string) (isNew, unwatched bool) {
	wanted := make([]string, len(dirs))
	for i, dir := range dirs {
		wanted[i] = realPath(dir)
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)

	f.mu.Lock()
	defer f.mu.Unlock()
	for _, dir := range wanted {
		isNew = isNew || !slices.Contains(f.inside[dir], name)
		f.inside[dir] = append(f.inside[dir], name)
		unwatched = f.hold(dir) != nil || unwatched
	}
	for _, dir := range f.contents[name] {
		dropReader(f.inside, dir, name)
		f.release(dir)
	}
	if f.contents[name] = wanted; len(wanted) == 0 {
		delete(f.contents, name)
	}
	return isNew, unwatched
}

// hold watches a folder for one more reader. It is tried again at each step, which
// also repairs a watch that has gone deaf.
func (f *fileWatcher) hold(dir string) error {
	f.folders[dir]++
	return f.Add(dir)
}

func (f *fileWatcher) release(dir string) {
	if f.folders[dir]--; f.folders[dir] == 0 {
		delete(f.folders, dir)
		if f.homes[dir] == "" {
			_ = f.Remove(dir) // it may have gone with its folder
		}
	}
}

func dropReader(readers map[string][]string, path, name string) {
	i := slices.Index(readers[path], name)
	if readers[path] = slices.Delete(readers[path], i, i+1); len(readers[path]) == 0 {
		delete(readers, path)
	}
}

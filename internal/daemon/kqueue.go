package daemon

import (
	"os"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/sys/platform"
)

// watchFor returns what to watch for the changes of a file.
func watchFor(file string) string {
	if platform.Mac {
		return file
	}
	return filepath.Dir(file)
}

// add watches what is at a path now. With kqueue, a file whose folder was moved away stays
// watched under its old name, and the file that takes its place then passes for watched.
func (f *fileWatcher) add(path string) error {
	if err := f.Add(path); err != nil || !platform.Mac {
		return err
	}
	now, err := os.Stat(path)
	if err != nil {
		return err
	}
	if before, known := f.added.Swap(path, now); !known || os.SameFile(before.(os.FileInfo), now) {
		return nil
	}
	_ = f.Remove(path) // and with it all that passes for its contents
	return f.Add(path)
}

func (f *fileWatcher) remove(path string) {
	f.added.Delete(path)
	_ = f.Remove(path) // it may have gone with its folder
}

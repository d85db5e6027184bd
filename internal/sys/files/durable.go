package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Replace replaces a file in one step, and returns once the new one would outlast
// a power cut. A file that is there keeps its mode; a new one gets perm.
func Replace(path string, data []byte, perm fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, perm, renameio.WithTempDir(dir)); err != nil {
		return Explain(err)
	}
	return SyncDir(dir)
}

// MakeDir is [os.MkdirAll] for folders that must outlast a power cut.
func MakeDir(dir string, perm fs.FileMode) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if err := BrokenLink(dir); err != nil {
		return err
	}
	parent := filepath.Dir(dir)
	if parent != dir {
		if err := MakeDir(parent, perm); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, perm); err != nil {
		return Explain(err)
	}
	return SyncDir(parent)
}

// SyncDir saves a folder's list of names. Until then, a power cut can undo the
// making, renaming or removal of a file in it, even of one that was synced itself.
func SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err == nil {
		err = errors.Join(f.Sync(), f.Close())
	}
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
		return nil // this folder cannot be synced, so there is no more to do
	}
	return err
}

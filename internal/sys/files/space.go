package files

import (
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// spare is how many blocks and inodes it takes to replace a few small files together.
const spare = 8

// DiskFull returns an error if the disk that holds dir has no room to work in.
func DiskFull(dir string) error {
	var disk unix.Statfs_t
	switch err := unix.Statfs(dir, &disk); {
	case err != nil:
	case disk.Blocks > 0 && disk.Bavail < spare:
		return fault.New("the disk that holds %s is full", dir).Try("free some space")
	case disk.Files > 0 && disk.Ffree < spare:
		return fault.New("the disk that holds %s has no free inodes", dir).Try("delete files that you do not need, however small; `df -i` counts them")
	}
	return nil
}

// Explain adds the real cause and its fix to an error that points the wrong way:
// "no space left" on a disk with space, or "file exists" for a broken link.
func Explain(err error) error {
	failed, ok := errors.AsType[*fs.PathError](err)
	if !ok || fault.Hint(err) != "" {
		return err
	}
	cause := BrokenLink(failed.Path)
	if errors.Is(err, unix.ENOSPC) {
		cause = DiskFull(filepath.Dir(failed.Path))
	}
	if cause == nil {
		return err
	}
	return fault.New("%w: %v", err, cause).Try("%s", fault.Hint(cause))
}

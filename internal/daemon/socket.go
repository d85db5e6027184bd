package daemon

import (
	"fmt"
	"os"
	"path/filepath"
)

// maxSocketPath is the limit on macOS, which is lower than that on Linux.
const maxSocketPath = 103

// atShortPath calls open with a name for the socket that fits in an address,
// going through a short-lived link if the home folder lies too deep.
func atShortPath[T any](path string, open func(string) (T, error)) (opened T, err error) {
	if len(path) <= maxSocketPath {
		return open(path)
	}
	dir, err := os.MkdirTemp("/tmp", "heartbeat-")
	if err != nil {
		return opened, fmt.Errorf("%s is too long for a socket: %w", path, err)
	}
	defer os.RemoveAll(dir)
	link := filepath.Join(dir, "run")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return opened, err
	}
	return open(filepath.Join(link, filepath.Base(path)))
}

package daemon

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
)

// maxSocketPath is the limit on macOS, which is lower than that on Linux.
const maxSocketPath = 103

// atShortPath calls open with a name for the socket that fits in an address. If
// the home folder lies too deep, it goes through /proc, which needs nothing
// written, or else through a short-lived link.
func atShortPath[T any](path string, open func(string) (T, error)) (opened T, err error) {
	if len(path) <= maxSocketPath {
		return open(path)
	}
	dir, name := filepath.Dir(path), filepath.Base(path)
	folder, err := os.Open(dir)
	if err != nil {
		return opened, err
	}
	defer folder.Close()
	if short := "/proc/self/fd/" + strconv.Itoa(int(folder.Fd())); files.Same(short+"/.", dir) {
		return open(filepath.Join(short, name))
	}

	temp, err := os.MkdirTemp("/tmp", "heartbeat-")
	if err != nil {
		temp, err = os.MkdirTemp("", "heartbeat-")
	}
	if err != nil {
		return opened, fault.New("%s is too long for a socket, and no link to it can be made: %w", path, err).
			Try("set TMPDIR to a folder that you can write to, or move the home folder to a shorter path")
	}
	defer os.RemoveAll(temp)
	link := filepath.Join(temp, "run")
	if err := os.Symlink(dir, link); err != nil {
		return opened, err
	}
	return open(filepath.Join(link, name))
}

package files

import (
	"os"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// BrokenLink returns an error if path is, or lies behind, a link that leads
// nowhere. Opening such a path fails just as if it had never been made, so the
// error does not match [os.ErrNotExist].
func BrokenLink(path string) error {
	for ; !Exists(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		target, err := os.Readlink(path)
		if err != nil {
			continue
		}
		if _, err := os.Stat(path); os.IsNotExist(err) {
			return fault.New("%s is a link to %s, which is missing", path, target).Try("put it back, or point the link at its new place")
		} else if err != nil {
			return fault.New("%s is a link to %s, which cannot be followed (%v)", path, target, err).Try("point the link at something that you can read")
		}
	}
	return nil
}

// RealPath returns a name for path with no link in it or, failing that, path.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

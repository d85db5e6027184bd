package textfile

import (
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Replace replaces a file in one step. A file that is there keeps its mode,
// and a symlink stays a symlink.
func Replace(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return renameio.WriteFile(path, []byte(text), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

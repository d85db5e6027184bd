package proc

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/sys/files"
)

// Self returns the path by which this program was called. On Linux,
// os.Executable gives the file at the end of any links instead, which the next
// upgrade may remove.
func Self() (string, error) {
	resolved, err := os.Executable()
	if err != nil {
		return "", err
	}
	if called, err := exec.LookPath(os.Args[0]); err == nil && files.Same(called, resolved) {
		return filepath.Abs(called)
	}
	return resolved, nil
}

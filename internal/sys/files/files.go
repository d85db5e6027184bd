// Package files answers questions about paths for callers that treat a file
// which cannot be examined as a missing one.
package files

import (
	"os"
	"time"
)

// Exists reports whether path leads to a file or folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// ModTime returns when path was last written, or the zero time.
func ModTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Same reports whether two paths lead to one file or folder, which exists.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Package files answers small questions about files, and writes them so that they
// last. One that cannot be examined counts as missing.
package files

import (
	"math"
	"os"
	"syscall"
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

// MaxOpen returns how many descriptors this process may have.
func MaxOpen() int {
	limit := syscall.Rlimit{Cur: 256}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // else the lowest default stands
	return int(min(limit.Cur, math.MaxInt32))
}

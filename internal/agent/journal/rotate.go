package journal

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

const (
	day = 24 * time.Hour

	maxFileSize   = 1 << 20
	maxFileAge    = 7 * day
	maxArchives   = 8
	maxArchiveAge = 60 * day

	archiveLayout = "journal-20060102T150405.000Z.jsonl"
)

// An archive is a rotated file, and is named for when.
type archive struct {
	path string
	at   time.Time
}

// full reports whether f is due to be rotated.
func full(f *os.File, size int64, now time.Time) bool {
	if size >= maxFileSize {
		return true
	}
	first, ok, _ := decode(firstLine(f))
	return ok && now.Sub(first.Time) >= maxFileAge
}

func firstLine(f *os.File) []byte {
	line, _ := bufio.NewReader(io.NewSectionReader(f, 0, maxFileSize)).ReadBytes('\n')
	return line
}

// rotate makes the current file an archive. The caller holds its lock.
func (l Log) rotate(now time.Time) error {
	archives, err := l.archives(nil)
	if err != nil {
		return err
	}
	// Names give the order of the files, so they rise even if the clock fell.
	at := now.UTC().Truncate(time.Millisecond)
	if n := len(archives); n > 0 && !at.After(archives[n-1].at) {
		at = archives[n-1].at.Add(time.Millisecond)
	}
	for i, a := range archives {
		if len(archives)-i >= maxArchives || now.Sub(a.at) > maxArchiveAge {
			_ = os.Remove(a.path) // the next rotation tries again
		}
	}
	return os.Rename(l.path(), filepath.Join(l.Dir, at.Format(archiveLayout)))
}

// archives lists the rotated files, oldest first. If current is open and has
// been rotated meanwhile, the list ends before it.
func (l Log) archives(current *os.File) ([]archive, error) {
	files, err := os.ReadDir(l.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var open fs.FileInfo
	if current != nil {
		if open, err = current.Stat(); err != nil {
			return nil, err
		}
	}
	var archives []archive
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), "journal-") {
			continue
		}
		at, err := time.Parse(archiveLayout, file.Name())
		if err != nil {
			continue
		}
		if info, err := file.Info(); err == nil && os.SameFile(info, open) {
			break
		}
		archives = append(archives, archive{filepath.Join(l.Dir, file.Name()), at})
	}
	return archives, nil
}

// openIfExists returns a nil file where there is none.
func openIfExists(path string) (f *os.File, size int64, err error) {
	f, size, err = textfile.Open(path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	return f, size, err
}

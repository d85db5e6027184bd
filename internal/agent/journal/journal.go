// Package journal keeps the history of one agent, as lines of JSON.
//
// It is a record for people, and no decision rests on it: entries are not
// synced to disk, and a line torn by a crash is dropped.
//
// The current file is rotated when it reaches 1 MiB or 7 days. Then all but
// the newest 8 archives are removed, as are any rotated over 60 days ago.
package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/files"
)

// A Log is the journal in one agent's state folder.
type Log struct{ Dir string }

func (l Log) path() string { return filepath.Join(l.Dir, "journal.jsonl") }

// Append adds entries, in one write. Any number of processes may call it at
// once. An entry with no Time gets the present. The folder must exist, so that
// a late entry cannot bring back an agent that was removed.
func (l Log) Append(entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var lines []byte
	var last time.Time
	for _, e := range entries {
		if e.Time.IsZero() {
			e.Time = time.Now()
		}
		last = e.Time
		line, err := e.MarshalJSON()
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	return l.AppendLines(lines, last, false)
}

// AppendLines is [Log.Append] for a log of other objects, each with a format and a
// time. Now is that of the last. With sync, they outlast a power cut.
func (l Log) AppendLines(lines []byte, now time.Time, sync bool) error {
	for {
		if done, err := l.write(lines, sync, now); done || err != nil {
			return err
		}
	}
}

// write appends lines to the current file. It is not done if that file has
// been rotated, by this call or by another.
func (l Log) write(lines []byte, sync bool, now time.Time) (done bool, err error) {
	f, err := os.OpenFile(l.path(), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return false, err
	}
	defer f.Close()
	locked := lock(f)
	info, err := f.Stat()
	if err != nil {
		return false, err
	}
	named, err := os.Stat(l.path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err != nil || !os.SameFile(info, named) {
		return false, nil
	}
	// A file that cannot be rotated is better overfilled than an entry lost.
	if locked && full(f, info.Size(), now) && l.rotate(now) == nil {
		return false, nil
	}
	var last [1]byte
	if n, _ := f.ReadAt(last[:], info.Size()-1); n == 1 && last[0] != '\n' {
		lines = append([]byte{'\n'}, lines...)
	}
	if _, err = f.Write(lines); err == nil && sync {
		err = errors.Join(f.Sync(), files.SyncDir(l.Dir))
	}
	return true, err
}

// lock takes f until it is closed, or gives up: a frozen writer must not hold
// up a hook. Only rotation needs the lock, since appends do not interleave.
func lock(f *os.File) bool {
	const tries, pause = 100, 2 * time.Millisecond
	for range tries {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err == nil
		}
		time.Sleep(pause)
	}
	return false
}

package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

const (
	format = 1

	// maxFile is far above any real queue, even one that names every agent.
	maxFile = 32 << 20

	machineFile, sharedFile, agentPrefix, suffix = "machine.json", "shared.json", "agent-", ".json"
)

func fileName(queue string) string {
	switch queue {
	case "":
		return machineFile
	case Shared:
		return sharedFile
	}
	return agentPrefix + url.PathEscape(queue) + suffix
}

// QueueOf returns the name of the queue that the file at path holds, if it holds one.
func QueueOf(path string) (queue string, ok bool) {
	switch name := filepath.Base(path); name {
	case machineFile:
		return "", true
	case sharedFile:
		return Shared, true
	default:
		queue, err := url.PathUnescape(strings.TrimSuffix(strings.TrimPrefix(name, agentPrefix), suffix))
		return queue, err == nil && fileName(queue) == name
	}
}

// A file is where a queue was read from.
type file struct {
	path    string
	data    []byte
	err     error // why it cannot be used
	damaged bool  // and it never will be
}

// load always returns a queue, which is empty if the file cannot be used.
func load(dir, name string) (*Queue, file) {
	f, q := file{path: filepath.Join(dir, fileName(name))}, new(Queue)
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return q, f
	case err != nil:
		f.err = err
	case !info.Mode().IsRegular():
		f.damage("is not a regular file")
	case info.Size() > maxFile:
		f.damage(fmt.Sprintf("is too large to be a queue of alerts, at %d MiB", info.Size()>>20))
	default:
		if f.data, f.err = textfile.Bytes(f.path, maxFile); f.err == nil {
			f.decode(q)
		}
	}
	if f.err != nil {
		return new(Queue), f
	}
	for _, it := range q.Pending {
		it.revise(name)
	}
	return q, f
}

func (f *file) decode(q *Queue) {
	switch err := json.Unmarshal(f.data, q); {
	case q.Format > format:
		f.err = fmt.Errorf("%s has format %d, and this version reads format %d", f.path, q.Format, format)
	case err != nil || q.Format != format || slices.Contains(q.Pending, nil):
		f.damage("is damaged")
	}
}

func (f *file) damage(how string) {
	f.damaged, f.err = true, fault.New("%s %s, so any alert in it is lost", f.path, how).Try("delete it; new alerts go out all the same")
}

// revise fits an item that was just read to its queue, and to the processes that run now.
func (it *Item) revise(queue string) {
	a := &it.Alert
	if a.Queue() != queue {
		a.Agent, a.Subject = queue, Health
	}
	for channel, d := range it.Deliveries {
		if d.Claimed && d.PID > 0 && errors.Is(syscall.Kill(d.PID, 0), syscall.ESRCH) {
			it.Deliveries[channel] = d.released()
		}
	}
}

// save replaces the file. It sets a damaged one aside, and leaves alone one that
// may be readable later. It skips an unchanged queue, since a write wakes every watcher.
func (f file) save(q *Queue) error {
	if (f.data == nil || f.err != nil) && len(q.Pending)+len(q.Finished) == 0 {
		return nil
	}
	if f.damaged {
		f.err = os.Rename(f.path, f.path+".damaged")
	}
	if f.err != nil {
		return f.err
	}
	q.Format = format
	data, err := json.Marshal(q)
	if err != nil || bytes.Equal(data, f.data) {
		return err
	}
	return textfile.Replace(f.path, string(data))
}

// abandoned reports whether a file is the draft of a queue whose writer was killed.
func abandoned(file fs.DirEntry) bool {
	name, isDraft := strings.CutPrefix(strings.TrimRight(file.Name(), "0123456789"), ".")
	if _, ofQueue := QueueOf(name); !isDraft || !ofQueue {
		return false
	}
	info, err := file.Info()
	return err == nil && time.Since(info.ModTime()) > time.Hour
}

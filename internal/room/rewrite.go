package room

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// MaxFile is the size of the largest file that is edited in place, or searched.
const MaxFile = 64 << 20

// editText is [rewrite] for a file's text, as [textfile.Unpack] gives it.
func editText(ctx context.Context, path string, edit func(text string, form textfile.Form) (string, error)) error {
	return rewrite(ctx, path, func(data []byte) ([]byte, error) {
		text, form, err := textfile.Unpack(path, data)
		if err == nil {
			text, err = edit(text, form)
		}
		return form.Pack(text), err
	})
}

// rewrite replaces a file in one step. An editor takes no lock, so the edit is
// made again if the file has changed while the new one was being written.
func rewrite(ctx context.Context, path string, edit func([]byte) ([]byte, error)) error {
	path, err := filepath.EvalSymlinks(path)
	for done := false; err == nil && !done; {
		if err = ctx.Err(); err == nil {
			done, err = tryRewrite(path, edit)
		}
	}
	return err
}

func tryRewrite(path string, edit func([]byte) ([]byte, error)) (done bool, err error) {
	if err := unix.Access(path, unix.W_OK); err != nil { // a rename would replace a read-only file too
		return false, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	before, err := textfile.Bytes(path, MaxFile)
	if err != nil {
		return false, err
	}
	edited, err := edit(before)
	if err != nil {
		return false, err
	}
	next, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithExistingPermissions())
	if err != nil {
		return false, err
	}
	defer next.Cleanup() //nolint:errcheck // at worst a hidden file is left
	if _, err := next.Write(edited); err != nil {
		return false, err
	}
	if err := next.Sync(); err != nil { // the slow step comes before the last check
		return false, err
	}
	if now, err := textfile.Bytes(path, MaxFile); err != nil || !bytes.Equal(now, before) {
		return false, err
	}
	if err := next.CloseAtomicallyReplace(); err != nil {
		return false, err
	}
	return true, files.SyncDir(filepath.Dir(path))
}

// locked runs write while no other writer of ours can. The lock is on the
// folder itself, so the room holds no file of ours.
func (r Room) locked(ctx context.Context, write func() error) error {
	const timeout = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	lock := flock.New(r.Dir, flock.SetFlag(os.O_RDONLY|unix.O_DIRECTORY))
	switch _, err := lock.TryLockContext(ctx, 2*time.Millisecond); {
	case errors.Is(err, fs.ErrNotExist):
		return fault.New("the room %s is gone", r.Dir).Try("`heartbeat room init` creates it")
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New("another writer has held the room %s for %s", r.Dir, timeout).Try("look for a stopped `heartbeat room` process")
	case err != nil:
		return err
	}
	defer lock.Close()
	return write()
}

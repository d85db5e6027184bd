package tick

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A draft is the next content of a state file, written beside it.
type draft struct {
	name string
	data []byte // nil to remove the file
}

// synced reports whether the file must outlast a power cut. That ends every
// delivery and turn, so no wake or prompt need wait for the disk to record one.
func (d draft) synced() bool { return d.name != deliveryFile && d.name != turnsFile }

// save replaces files, in order. It writes all before it syncs any, and syncs the
// folder once, so that the disk is waited for about twice however many there are.
//
// Until the folder is synced, a power cut may keep any of the renames. No message
// has left by then, and the only file that another cannot be read without is the key.
func (st Store) save(drafts []draft) error {
	if err := st.stage(drafts); err != nil {
		st.sweep()
		return err
	}
	defer st.Touch()
	synced := false
	for _, d := range drafts {
		err := st.commit(d)
		if err == nil && d.name == keyFile {
			err = syncDir(st.Dir)
		}
		if err != nil {
			return err
		}
		synced = synced || d.synced()
	}
	if synced {
		return syncDir(st.Dir)
	}
	return nil
}

func (st Store) stage(drafts []draft) error {
	var unsynced []*os.File
	for _, d := range drafts {
		if d.data == nil {
			continue
		}
		f, err := os.OpenFile(st.path("."+d.name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		defer f.Close()
		if _, err := f.Write(d.data); err != nil {
			return err
		}
		if d.synced() {
			unsynced = append(unsynced, f)
		}
	}
	for _, f := range unsynced {
		if err := f.Sync(); err != nil {
			return err
		}
	}
	return nil
}

// commit puts a draft in its place, where damage may have left a folder.
func (st Store) commit(d draft) error {
	path := st.path(d.name)
	if d.data == nil {
		return os.RemoveAll(path)
	}
	err := os.Rename(st.path("."+d.name), path)
	if errors.Is(err, fs.ErrExist) && os.RemoveAll(path) == nil {
		err = os.Rename(st.path("."+d.name), path)
	}
	return err
}

// sweep removes the drafts of writers that failed or were killed. The caller
// holds the lock, so none is in use.
func (st Store) sweep() {
	entries, _ := os.ReadDir(st.Dir) // what is left now goes next time
	for _, e := range entries {
		for _, p := range new(State).parts() {
			if strings.HasPrefix(e.Name(), "."+p.name) {
				_ = os.Remove(st.path(e.Name()))
			}
		}
	}
}

// makeDir makes the folder, so that it outlasts a power cut.
func (st Store) makeDir() error {
	if err := os.MkdirAll(st.Dir, 0o700); err != nil {
		return err
	}
	return syncDir(filepath.Dir(st.Dir))
}

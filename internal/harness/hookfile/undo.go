package hookfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// An undo lists what was there, but empty, before Add. In the usual case that
// is nothing, and no file is written.
type undo struct {
	Folder bool `json:"folder,omitempty"`
	// Blank is the text of a file that held only white space.
	Blank *string `json:"blank,omitempty"`
	// Empty holds what stood between the brackets of each empty object or
	// list, by its key: "" for the top, "hooks", "hooks/Stop".
	Empty map[string]string `json:"empty,omitempty"`
}

func key(path []string) string { return strings.Join(path, "/") }

// record notes whether doc is empty, and which of the places in it are.
func (u *undo) record(doc *document, places [][]string) {
	u.Blank, u.Empty = doc.blank, map[string]string{}
	if doc.saved == nil {
		return
	}
	for _, path := range append(places, nil) {
		if v := doc.at(path...); v != nil && isEmpty(v) {
			u.Empty[key(path)] = doc.inside(v)
		}
	}
}

func readUndo(path string) (undo, error) {
	var u undo
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return u, nil
	}
	if err != nil {
		return u, fmt.Errorf("read the record of the hooks: %w", err)
	}
	// The text in the record goes back into the user's file, so a damaged one is
	// dropped whole. That costs an empty pair of brackets at most.
	if json.Unmarshal(data, &u) != nil {
		return undo{}, nil
	}
	return u, nil
}

func (u undo) write(path string) error {
	if !u.Folder && len(u.Empty) == 0 {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := files.MakeDir(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return textfile.Replace(path, string(encode(u)))
}

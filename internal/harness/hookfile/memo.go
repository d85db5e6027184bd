package hookfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// A memo lists what was there, but empty, before Add. In the usual case that
// is nothing, and no memo is kept.
type memo struct {
	Folder bool `json:"folder,omitempty"`
	// Blank is the text of a file that held only white space.
	Blank *string `json:"blank,omitempty"`
	// Empty holds what stood between the brackets of each empty object or
	// list, by its key: "" for the top, "hooks", "hooks/Stop".
	Empty map[string]string `json:"empty,omitempty"`
}

func key(path []string) string { return strings.Join(path, "/") }

// note records whether doc is empty, and which of the places in it are.
func (m *memo) note(doc *document, places [][]string) {
	m.Blank, m.Empty = doc.blank, map[string]string{}
	if doc.saved == nil {
		return
	}
	for _, path := range append(places, nil) {
		if v := doc.at(path...); v != nil && isEmpty(v) {
			m.Empty[key(path)] = doc.inside(v)
		}
	}
}

func readMemo(path string) (memo, error) {
	var m memo
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err != nil {
		return m, fmt.Errorf("read the record of the hooks: %w", err)
	}
	// The text in a memo goes back into the user's file, so a damaged one is
	// dropped whole. That costs an empty pair of brackets at most.
	if json.Unmarshal(data, &m) != nil {
		return memo{}, nil
	}
	return m, nil
}

func (m memo) write(path string) error {
	if !m.Folder && len(m.Empty) == 0 {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, encode(m), 0o600)
}

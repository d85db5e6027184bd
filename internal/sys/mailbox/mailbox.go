// Package mailbox hands texts to a program that fetches them when it is ready.
package mailbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/files"
)

// A Mailbox is a folder with a file for each text.
type Mailbox string

// In returns the mailbox of the agent with this state folder.
func In(state string) Mailbox { return Mailbox(filepath.Join(state, "mailbox")) }

// Make creates the folder.
func (m Mailbox) Make() error { return files.MakeDir(string(m), 0o700) }

// Put adds a text.
func (m Mailbox) Put(text string) error {
	if err := m.Make(); err != nil {
		return err
	}
	return files.Replace(filepath.Join(string(m), fmt.Sprintf("%020d.txt", time.Now().UnixNano())), []byte(text), 0o600)
}

// Take removes the oldest text, and returns it. Of several takers, one gets it.
func (m Mailbox) Take() (text string, ok bool, err error) {
	entries, err := os.ReadDir(string(m))
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") { // it is being written
			continue
		}
		path := filepath.Join(string(m), e.Name())
		data, err := os.ReadFile(path)
		if err == nil {
			err = os.Remove(path)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return string(data), err == nil, err
		}
	}
	return "", false, err
}

// Package prompt keeps every version of an agent's heartbeat text, each under
// a name that a person can remember.
package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// Versions is a folder of prompts, as files such as "003-amber-owl.md". They
// are never changed or removed.
type Versions struct {
	Dir string
}

// A Version is one saved prompt.
type Version struct {
	Number int
	Name   string
	Path   string
}

// Saved returns when the version was first kept, or the zero time.
func (v Version) Saved() time.Time { return files.ModTime(v.Path) }

// Text returns the prompt.
func (v Version) Text() (string, error) {
	// Decoding can make a text three times the size of its file.
	data, err := textfile.Bytes(v.Path, 3*MaxSize+1)
	return textfile.Clean(textfile.Decode(data)), err
}

// List returns the versions, oldest first.
func (vs Versions) List() ([]Version, error) {
	entries, err := os.ReadDir(vs.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var list []Version
	for _, e := range entries {
		stem, isText := strings.CutSuffix(e.Name(), ".md")
		digits, name, _ := strings.Cut(stem, "-")
		if number, err := strconv.Atoi(digits); isText && err == nil && name != "" {
			list = append(list, Version{number, name, filepath.Join(vs.Dir, e.Name())})
		}
	}
	slices.SortFunc(list, func(a, b Version) int { return cmp.Compare(a.Number, b.Number) })
	return list, err
}

// Find returns the version with this name or number.
func (vs Versions) Find(name string) (Version, error) {
	list, err := vs.List()
	if err != nil {
		return Version{}, err
	}
	for _, v := range list {
		if strings.EqualFold(v.Name, name) || strconv.Itoa(v.Number) == name {
			return v, nil
		}
	}
	return Version{}, fault.Usage("there is no prompt version %q", name).Try("`heartbeat prompt list` shows them")
}

// Keep returns the version that holds text, and saves one if there is none.
// The caller holds the agent's lock.
func (vs Versions) Keep(text string) (Version, error) {
	list, err := vs.List()
	if err != nil {
		return Version{}, err
	}
	v := Version{Number: 1}
	if len(list) > 0 {
		v.Number = list[len(list)-1].Number + 1
	}
	// A text always tries the same names in the same order, so it meets its own
	// earlier version before it meets a free name.
	for try := 0; ; try++ {
		v.Name = nameOf(text, try)
		i := slices.IndexFunc(list, func(old Version) bool { return old.Name == v.Name })
		if i < 0 {
			break
		}
		if old, err := list[i].Text(); err == nil && old == text {
			return list[i], nil
		}
	}
	if err := files.MakeDir(vs.Dir, 0o700); err != nil {
		return Version{}, err
	}
	v.Path = filepath.Join(vs.Dir, fmt.Sprintf("%03d-%s.md", v.Number, v.Name))
	return v, textfile.Replace(v.Path, text+"\n")
}

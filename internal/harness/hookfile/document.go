package hookfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// maxSize is far above any settings that a person keeps.
const maxSize = 16 << 20

// A SyntaxError says why a settings file was left untouched.
type SyntaxError struct {
	Path  string
	Line  int // 0 if no one line is at fault
	Cause string
}

func (e *SyntaxError) Error() string {
	if e.Line == 0 {
		return e.Path + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Cause)
}

// Hint says what to do next.
func (e *SyntaxError) Hint() string { return "fix the file and try again; it has not been changed" }

// A document is a settings file in memory. Edits splice its text, and root is
// parsed anew after each, so that its offsets are always those of text.
type document struct {
	path   string
	linked bool    // path is a symbolic link
	saved  []byte  // what is on disk; nil if there is no file
	blank  *string // the text on disk, if it is only white space
	form   textfile.Form
	text   string
	root   hujson.Value
	err    error // of the first edit that left text unparsable
}

// load reads and parses a settings file. A missing or blank one is an empty object.
func load(path string) (*document, error) {
	saved, err := textfile.Bytes(path, maxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	_, notLink := os.Readlink(path)
	doc := &document{path: path, saved: saved, linked: notLink == nil}
	if doc.text, doc.form, err = textfile.Unpack(saved); err != nil {
		return nil, &SyntaxError{Path: path, Cause: fault.Sentence(err)}
	}
	if strings.TrimSpace(doc.text) == "" {
		doc.blank, doc.text = new(doc.text), "{}\n"
	}
	if doc.root, err = parse(doc.text); err != nil {
		return nil, syntaxError(path, err)
	}
	return doc, doc.checkShape()
}

// parse also takes a text that ends inside a line comment, which hujson refuses.
func parse(text string) (hujson.Value, error) {
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		if ended, err := hujson.Parse([]byte(text + "\n")); err == nil {
			return ended, nil
		}
	}
	return root, err
}

// syntaxError takes the line out of hujson's message, the only place it is.
func syntaxError(path string, err error) error {
	e := &SyntaxError{Path: path, Cause: err.Error()}
	if _, scanErr := fmt.Sscanf(e.Cause, "hujson: line %d", &e.Line); scanErr == nil {
		e.Cause = errors.Unwrap(err).Error()
	}
	return e
}

func (d *document) checkShape() error {
	if d.root.Value.Kind() != '{' {
		return d.errorAt(&d.root, "the settings are not a JSON object")
	}
	if hooks := d.at("hooks"); hooks != nil && hooks.Value.Kind() != '{' {
		return d.errorAt(hooks, `"hooks" is not an object`)
	}
	return nil
}

func (d *document) errorAt(v *hujson.Value, cause string) error {
	return &SyntaxError{Path: d.path, Line: 1 + strings.Count(d.text[:v.StartOffset], "\n"), Cause: cause}
}

// save replaces the file in one step. It writes through a link, and keeps the
// mode.
func (d *document) save() error {
	data := d.form.Pack(d.text)
	if d.err != nil || bytes.Equal(data, d.saved) {
		return d.err
	}
	path := d.path
	if d.linked {
		var err error
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return fmt.Errorf("%s is a broken link: %w", d.path, err)
		}
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

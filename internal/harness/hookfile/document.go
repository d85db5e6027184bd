package hookfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// maxSize is far above any settings that a person keeps.
const maxSize = 16 << 20

const fixFile = "fix the file and try again; it has not been changed"

// refuse says why a settings file is left untouched. The place is its path,
// with a line number if one line is at fault.
func refuse(place string, cause error) error {
	return fault.New("%s: %w", place, cause).Try(fixFile)
}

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
	if doc.text, doc.form, err = textfile.Unpack(path, saved); err != nil {
		return nil, refuse(path, errors.New(fault.Sentence(errors.Unwrap(err))))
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
	var line int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d", &line); scanErr != nil {
		return refuse(path, err)
	}
	return refuse(fmt.Sprintf("%s:%d", path, line), errors.Unwrap(err))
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
	return refuse(fmt.Sprintf("%s:%d", d.path, 1+strings.Count(d.text[:v.StartOffset], "\n")), errors.New(cause))
}

// save replaces the file in one step. It writes through a link, and keeps the
// mode.
func (d *document) save() error {
	data := d.form.Pack(d.text)
	if d.err != nil || bytes.Equal(data, d.saved) {
		return d.err
	}
	if d.linked && d.saved == nil {
		return fmt.Errorf("%s is a broken link: %w", d.path, fs.ErrNotExist)
	}
	return textfile.Replace(d.path, string(data))
}

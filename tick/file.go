package tick

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Format is the version of the state files that this package reads and writes.
const Format = 1

// maxFile is far above any real state file, whose lists are all bounded.
const maxFile = 16 << 20

// A DamagedError reports a state file that cannot be understood.
type DamagedError struct {
	Path string
	Err  error
}

func (e *DamagedError) Error() string { return fmt.Sprintf("%s is damaged: %v", e.Path, e.Err) }
func (e *DamagedError) Unwrap() error { return e.Err }

// A FormatError reports a state file from a later release. It is never rewritten.
type FormatError struct {
	Path   string
	Format int
}

func (e *FormatError) Error() string {
	return fmt.Sprintf("%s has format %d, and this release reads up to %d", e.Path, e.Format, Format)
}

// ReadFile reads a state file, a JSON object with a format number, into v.
func ReadFile(path string, v any) error {
	// O_NONBLOCK, so that a pipe in the file's place cannot hang the reader.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return &DamagedError{path, errors.New("it is a folder")}
	case info.Size() > maxFile:
		return &DamagedError{path, fmt.Errorf("it is larger than %d MiB", maxFile>>20)}
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &DamagedError{path, err}
	} else if err != nil {
		return err
	}

	if err := checkFormat(path, data); err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return &DamagedError{path, err}
	}
	return nil
}

func checkFormat(path string, data []byte) error {
	if bytes.HasPrefix(data, fmt.Appendf(nil, `{"format":%d,`, Format)) { // as we write it, which spares a pass
		return nil
	}
	var head struct{ Format int }
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return &DamagedError{path, err}
	case head.Format > Format:
		return &FormatError{path, head.Format}
	case head.Format < 1:
		return &DamagedError{path, errors.New("it has no format number")}
	}
	return nil
}

// WriteFile replaces a state file with v, a struct, in one step. A reader, or
// a crash, finds the old file or the new one, and once it has returned, a power
// cut leaves the new one.
func WriteFile(path string, v any) error {
	data, err := encode(v)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return syncDir(dir)
}

// encode writes v with the format number as its first field.
func encode(v any) ([]byte, error) {
	body, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	data := fmt.Appendf(nil, `{"format":%d`, Format)
	if string(body) != "{}" {
		data = append(data, ',')
	}
	return append(append(data, body[1:]...), '\n'), nil
}

// syncDir saves the renames in a folder, on a file system that can.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

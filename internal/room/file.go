package room

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// headSize is enough of a file to hold its front matter.
const headSize = 4 << 10

// fingerprint returns a text that changes when the file does.
func fingerprint(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return cause(err).Error()
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size(), uint32(info.Mode()))
}

// cause returns an error without the path, which the caller names in its own way.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

package prompt

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// MaxSize is the limit on a prompt file, in bytes. It keeps a beat within what
// a harness takes as one command-line argument.
const MaxSize = 100 << 10

// Builtin is the prompt of an agent that has no file of its own.
const Builtin = `This is your heartbeat. Your human set up a program to send it on a timer, so that you
stay awake between their messages and so that they find out if you stop.

It is not a task. If you were in the middle of something that is yours to finish, or you
promised something that is now due, carry on with it. Otherwise quiet is a fine answer:
reply with a word and end your turn. Do not invent work.`

// ErrEmpty is returned for a prompt file with no text in it.
var ErrEmpty = errors.New("it is empty")

// settleTime is how long a file must be left alone before it counts as saved. An
// editor that writes in place shows an empty or partial file in between.
const settleTime = time.Second

// Read returns the text for beats: that of a prompt file, the built-in text if path
// is "", or [Withdrawn]. If the file may be half written, wait says how long to give it.
func Read(path string) (text string, wait time.Duration, err error) {
	file, err := read(path)
	if err != nil || path == "" {
		return file.Text, 0, err
	}
	if isBlank(file.Text) {
		file.Text = Withdrawn
	}
	// After the read, so that a write during it is seen.
	info, err := os.Stat(path)
	if err != nil {
		return "", 0, err
	}
	if age := time.Since(info.ModTime()); age.Abs() < settleTime {
		wait = settleTime - age
	}
	return file.Text, wait, nil
}

// Source returns the text of a prompt file as it stands.
func Source(path string) (string, error) {
	file, err := read(path)
	if err == nil && file.Text == "" {
		err = fmt.Errorf("%s: %w", path, ErrEmpty)
	}
	return file.Text, err
}

// Check describes a prompt file. Its error is the one that [Read] would return, or else
// the warning about a file that is in use but may be garbled, which wraps [textfile.ErrLegacy].
func Check(path string) (Checklist, error) {
	file, err := read(path)
	if err != nil || path == "" {
		return Checklist{}, err
	}
	return readChecklist(file.Text), file.Warning
}

func read(path string) (textfile.File, error) {
	if path == "" {
		return textfile.File{Text: Builtin}, nil
	}
	file, err := textfile.Read(path, MaxSize)
	file.Text = textfile.Clean(file.Text)
	return file, err
}

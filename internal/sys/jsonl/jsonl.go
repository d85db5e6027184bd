// Package jsonl reads an append-only log of JSON lines: either end, or what is new.
//
// Such a log can run to gigabytes and is written while it is read, so no call
// here reads more than the window it is given, and none yields a line that the
// window or the writer has cut short. Blank lines, and lines longer than
// [MaxLine], are skipped. A line is valid only until the next one is yielded.
package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// MaxLine is the length of the longest line that is yielded. Longer ones hold
// images and tool output.
const MaxLine = 1 << 20

// block is how much is read at once, so that a caller that finds its line near
// the edge pays little for a large window.
const block = 32 << 10

// Head yields the lines in the first window bytes of the log, oldest first.
// An error ends the sequence.
func Head(path string, window int64) iter.Seq2[[]byte, error] { return open(path, window, head) }

// Tail yields the lines in the last window bytes of the log, newest first.
// An error ends the sequence.
func Tail(path string, window int64) iter.Seq2[[]byte, error] { return open(path, window, tail) }

// TailFile is [Tail] for a log that is already open, and has this size.
func TailFile(f *os.File, size, window int64) iter.Seq2[[]byte, error] {
	return lines(f, size, window, tail)
}

// Decode yields the lines that decode as a T, and skips the others. A log that
// cannot be read yields nothing. If filters are given, a line that contains none
// of them is skipped before it is decoded, which is much cheaper.
func Decode[T any](lines iter.Seq2[[]byte, error], filters ...string) iter.Seq[T] {
	return func(yield func(T) bool) {
		passes := Filter(filters...)
		for line := range lines {
			if !passes(line) {
				continue
			}
			var value T
			if json.Unmarshal(line, &value) == nil && !yield(value) {
				return
			}
		}
	}
}

// Filter returns a test for the lines that contain any of the texts. With none, all pass.
func Filter(texts ...string) func(line []byte) bool {
	return func(line []byte) bool {
		return len(texts) == 0 || slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(line, []byte(text)) })
	}
}

// A scanner passes each whole line in the window to emit, until emit returns false.
type scanner func(f io.ReaderAt, size, window int64, emit func(line []byte) bool) error

func open(path string, window int64, scan scanner) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		f, size, err := textfile.Open(path, os.O_RDONLY)
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		lines(f, size, window, scan)(yield)
	}
}

func lines(f *os.File, size, window int64, scan scanner) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		err := scan(f, size, window, func(line []byte) bool {
			return len(line) > MaxLine || len(bytes.TrimSpace(line)) == 0 || yield(line, nil)
		})
		if err != nil {
			yield(nil, fmt.Errorf("read %s: %w", f.Name(), err))
		}
	}
}

func head(f io.ReaderAt, size, window int64, emit func([]byte) bool) error {
	r := bufio.NewReaderSize(io.NewSectionReader(f, 0, min(size, window)), block)
	for {
		line, err := r.ReadBytes('\n')
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !emit(line[:len(line)-1]):
			return nil
		}
	}
}

func tail(f io.ReaderAt, size, window int64, emit func([]byte) bool) error {
	// The byte before the window tells whether its first line is whole.
	start := max(size-window-1, 0)
	var (
		rest  []byte // the end of a line whose start is not read yet
		ended bool   // a newline follows rest
	)
	for end := size; end > start; end -= block {
		from := max(end-block, start)
		buf := make([]byte, end-from)
		if _, err := f.ReadAt(buf, from); err != nil {
			return err
		}
		for i := bytes.LastIndexByte(buf, '\n'); i >= 0; i = bytes.LastIndexByte(buf, '\n') {
			if ended && !emit(append(buf[i+1:], rest...)) {
				return nil
			}
			buf, rest, ended = buf[:i], nil, true
		}
		if len(rest) <= MaxLine {
			rest = slices.Concat(buf, rest)
		}
	}
	if ended && size <= window {
		emit(rest)
	}
	return nil
}

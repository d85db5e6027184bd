package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// ErrReplaced means that a log no longer holds what was read from it.
var ErrReplaced = errors.New("the log was replaced or truncated")

// A Position is how far a log has been read. The zero value is its start.
type Position struct {
	Offset int64 `json:"offset"`
	// Sum is the checksum of the last bytes before Offset, by which another log
	// under the same name is told from this one.
	Sum uint32 `json:"sum,omitempty"`
}

// summed is how many bytes a [Position]'s checksum covers. That is enough to
// reach past the fields that end every line alike.
const summed = 512

// End returns the position after all that the log holds now. A line that is
// being written there is skipped when the log is read on.
func End(path string) (Position, error) {
	f, size, err := textfile.Open(path, os.O_RDONLY)
	if err != nil {
		return Position{}, err
	}
	defer f.Close()
	at, _, err := position(f, size)
	return at, err
}

// From passes the whole lines after a position to visit, oldest first, and
// returns where to go on. It stops at the end of the log, soon after window bytes,
// or before a line for which visit returns false. With an error, the position is
// still valid: for [ErrReplaced] it is the end of the new log.
func From(path string, at Position, window int64, visit func(line []byte) bool) (Position, error) {
	f, size, err := textfile.Open(path, os.O_RDONLY)
	if err != nil {
		return at, err
	}
	defer f.Close()
	found, midLine, err := position(f, min(at.Offset, size))
	if err == nil && found != at {
		if found, _, err = position(f, size); err == nil {
			return found, fmt.Errorf("%s: %w", path, ErrReplaced)
		}
	}
	if err != nil {
		return at, err
	}
	read, readErr := forward(io.NewSectionReader(f, at.Offset, size-at.Offset), midLine, window, visit)
	next, _, err := position(f, at.Offset+read)
	if err != nil {
		next = Position{Offset: at.Offset + read} // the next read reports ErrReplaced
	}
	return next, errors.Join(readErr, err)
}

// position describes an offset, and reports whether it is inside a line.
func position(f *os.File, offset int64) (at Position, midLine bool, err error) {
	if offset <= 0 {
		return Position{}, false, nil
	}
	before := make([]byte, min(offset, summed))
	if _, err := f.ReadAt(before, offset-int64(len(before))); err != nil {
		return Position{}, false, fmt.Errorf("read %s: %w", f.Name(), err)
	}
	return Position{offset, crc32.ChecksumIEEE(before)}, before[len(before)-1] != '\n', nil
}

// forward returns how many bytes it has dealt with. Those of a line that is being
// skipped count at once, so that a line of any length is read only once.
func forward(log io.Reader, skipping bool, window int64, visit func([]byte) bool) (done int64, err error) {
	r := bufio.NewReaderSize(log, block)
	var line []byte
	for done < window {
		part, err := r.ReadSlice('\n')
		line = append(line, part...)
		text, whole := bytes.CutSuffix(line, []byte("\n"))
		skipping = skipping || len(text) > MaxLine
		if whole && !skipping && len(bytes.TrimSpace(text)) > 0 && !visit(text) {
			break
		}
		if whole || skipping {
			done, line, skipping = done+int64(len(line)), line[:0], !whole
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return done, err
		}
	}
	return done, nil
}

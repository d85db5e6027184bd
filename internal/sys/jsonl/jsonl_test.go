package jsonl

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func collect(lines iter.Seq2[[]byte, error]) (all []string, err error) {
	for line, err := range lines {
		if err != nil {
			return all, err
		}
		all = append(all, string(line))
	}
	return all, nil
}

// compare checks both readers against a split of the whole text.
func compare(t *testing.T, text string, window int) {
	t.Helper()
	var head, tail []string
	at := 0
	for line := range strings.Lines(text) {
		body, whole := strings.CutSuffix(line, "\n")
		if whole && len(body) <= MaxLine && strings.TrimSpace(body) != "" {
			if at+len(line) <= window {
				head = append(head, body)
			}
			if at >= len(text)-window {
				tail = append(tail, body)
			}
		}
		at += len(line)
	}
	slices.Reverse(tail)

	path := write(t, text)
	if got, err := collect(Head(path, int64(window))); err != nil || !slices.Equal(got, head) {
		t.Errorf("Head(%d) = %.20q, %v; want %.20q", window, got, err, head)
	}
	if got, err := collect(Tail(path, int64(window))); err != nil || !slices.Equal(got, tail) {
		t.Errorf("Tail(%d) = %.20q, %v; want %.20q", window, got, err, tail)
	}
}

func TestOnlyWholeLinesInsideTheWindowAreYielded(t *testing.T) {
	const text = "one\ntwo\n\nthree\nhalf writ"
	for window := range len(text) + 2 {
		compare(t, text, window)
	}
}

func TestLinesSpanBlocksAndOverlongOnesAreSkipped(t *testing.T) {
	for _, length := range []int{block - 1, block, 3*block + 7, MaxLine, MaxLine + 1, 2 * MaxLine} {
		long := strings.Repeat("0123456789", length/10+1)[:length]
		compare(t, long+"\nmiddle\n"+long+"\nlast\n"+long, 8*MaxLine)
	}
}

func TestAHugeLogIsReadOnlyAtItsEnds(t *testing.T) {
	path := write(t, "first\n")
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if _, err := f.WriteAt([]byte("\nlast\n"), 1<<40); err != nil {
		rig.Skip(t, "needs a file system with sparse files")
	}
	if got, err := collect(Head(path, MaxLine)); err != nil || !slices.Equal(got, []string{"first"}) {
		t.Errorf("Head = %.20q, %v", got, err)
	}
	if got, err := collect(Tail(path, MaxLine)); err != nil || !slices.Equal(got, []string{"last"}) {
		t.Errorf("Tail = %.20q, %v", got, err)
	}
}

func TestWhatIsNoLogIsRefused(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{pipe, dir} {
		if _, err := collect(Tail(path, 10)); err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("Tail(%s): %v", path, err)
		}
	}
	if _, err := collect(Head(filepath.Join(dir, "none"), 10)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing log gives %v", err)
	}
}

func FuzzReadersAgreeWithAPlainSplit(f *testing.F) {
	f.Add("{}\r\n{\"a\":1}\n\n{", uint16(9))
	f.Fuzz(func(t *testing.T, text string, window uint16) { compare(t, text, int(window)) })
}

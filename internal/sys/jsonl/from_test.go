package jsonl

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAGrowingLogYieldsEachWholeLineOnce(t *testing.T) {
	long := strings.Repeat("x", MaxLine)
	text := "one\n\n" + long + "\ntwo\n" + long + long + "\nthree\nunfinished"
	for _, step := range []int{100_000, MaxLine + 7, len(text)} {
		path := write(t, "")
		var at Position
		var got []string
		for size := 0; size < len(text); {
			size = min(size+step, len(text))
			if err := os.WriteFile(path, []byte(text[:size]), 0o600); err != nil {
				t.Fatal(err)
			}
			for {
				next, err := From(path, at, block, func(line []byte) bool {
					got = append(got, string(line))
					return true
				})
				if err != nil || next.Offset-at.Offset > MaxLine+2*block {
					t.Fatalf("read from %d to %d: %v", at.Offset, next.Offset, err)
				}
				if next == at {
					break
				}
				at = next
			}
		}
		if !slices.Equal(got, []string{"one", long, "two", "three"}) {
			t.Errorf("growing by %d, it yields %.8q", step, got)
		}
	}
}

func TestReadingGoesOnAtTheLineThatWasDeclined(t *testing.T) {
	path := write(t, "a\nb\nc\n")
	at, err := From(path, Position{}, 100, func(line []byte) bool { return line[0] != 'b' })
	if err != nil || at.Offset != 2 {
		t.Errorf("it stopped at %d, %v", at.Offset, err)
	}
}

func TestAReplacedLogIsReadFromItsEnd(t *testing.T) {
	for _, other := range []string{"", "a\n", "x\ny\n", "x\ny\nz\n", "x\ny\nhalf"} {
		path := write(t, "a\nb\n")
		at, _ := End(path)
		var got []string
		read := func(text string) (err error) {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			at, err = From(path, at, 100, func(line []byte) bool {
				got = append(got, string(line))
				return true
			})
			return err
		}
		if err := read(other); !errors.Is(err, ErrReplaced) {
			t.Errorf("replaced by %q: %v", other, err)
		}
		if err := read(other + " \nnew\n"); err != nil || !slices.Equal(got, []string{"new"}) {
			t.Errorf("replaced by %q, it yields %q, %v", other, got, err)
		}
	}
}

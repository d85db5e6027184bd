package textfile

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

func toUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

var samples = []string{
	"harness = \"codex\"\nevery = \"30m\"\n",
	"Café – naïve 🙂\n\nno last newline",
	"Проверьте почту\nи календарь\n",
	"检查邮件和日历，然后休息。\n没有事情就保持安静。\n",
}

// savings returns the ways to save text that leave no doubt about it.
func savings(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"UTF-8":            text,
		"UTF-8 with BOM":   utf8Mark + text,
		"CRLF":             crlf,
		"CR":               strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16LE for DOS": toUTF16(utf8Mark+crlf, binary.LittleEndian),
		"UTF-16BE, BOM":    toUTF16(utf8Mark+text, binary.BigEndian),
	}
}

func write(t *testing.T, data string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.md")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	for _, text := range append(samples, "") {
		for name, saved := range savings(text) {
			if got := Decode([]byte(saved)); got != text {
				t.Errorf("%s: got %q, want %q", name, got, text)
			}
			if f, err := Parse("p", []byte(saved)); f.Text != text || f.Raw != text || f.Warning != nil || err != nil {
				t.Errorf("%s: got %+v, %v, want %q", name, f, err, text)
			}
		}
	}
}

func TestALineThatIsNotUTF8IsReadAsWindows1252WithAWarning(t *testing.T) {
	for saved, want := range map[string]string{
		"caf\xe9 \x93ok\x94 \x80\x9f": "café “ok” €Ÿ",
		"f\xfcr \x84gro\xdf\x93":      "für „groß“",
		"caf\xe9\nadded → 🙂\n":        "café\nadded → 🙂\n",
	} {
		f, err := Parse("p.md", []byte(saved))
		if err != nil || f.Text != want || f.Raw != saved {
			t.Errorf("got %+v, %v, want %q", f, err, want)
		}
		if !errors.Is(f.Warning, ErrLegacy) || !strings.HasPrefix(f.Warning.Error(), "p.md: ") {
			t.Errorf("%q: the warning is %v", saved, f.Warning)
		}
	}
}

func TestUTF16WithNoMarkIsRefusedWithTheFix(t *testing.T) {
	for _, text := range samples {
		for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
			path := write(t, toUTF16(text, order))
			_, whole := Read(path, 1000)
			_, tail := Tail(path, 2)
			for _, err := range []error{whole, tail} {
				if !errors.Is(err, ErrNoMark) || !strings.Contains(err.Error(), path) || fault.Hint(err) != "save it as UTF-8" {
					t.Errorf("%q in %v: got %v", text, order, err)
				}
			}
		}
	}
}

func TestDamageCostsOnlyWhatIsDamaged(t *testing.T) {
	for _, tt := range []struct{ name, data, want string }{
		{"UTF-16 cut in a character", "\xff\xfea\x00b", "a\ufffd"},
		{"a stray NUL is not UTF-16", "an ordinary\x00 sentence.", "an ordinary\x00 sentence."},
		{"nor is what a crash leaves", "before\n\x00\x00\x00after", "before\n\x00\x00\x00after"},
	} {
		if f, err := Parse("p", []byte(tt.data)); f.Text != tt.want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", tt.name, f.Text, err, tt.want)
		}
	}
	if got := Decode([]byte("café \xe2\x82")); got != "café \ufffd" {
		t.Errorf("output cut in a character: got %q", got)
	}
}

func TestAPartOfAFileMayEndAnywhere(t *testing.T) {
	const text = "é检查🙂邮件🙂é检查"
	for name, saved := range savings(text) {
		path := write(t, saved)
		for limit := int64(4); limit <= int64(len(saved)); limit++ {
			head, headErr := Head(path, limit)
			tail, tailErr := Tail(path, limit)
			if err := errors.Join(headErr, head.Warning, tailErr, tail.Warning); err != nil {
				t.Fatalf("%s, %d bytes: %v", name, limit, err)
			}
			if !strings.HasPrefix(text, strings.TrimRight(head.Text, "\ufffd")) || !strings.HasSuffix(text, strings.TrimLeft(tail.Text, "\ufffd")) {
				t.Errorf("%s, %d bytes: got %q and %q", name, limit, head.Text, tail.Text)
			}
			if limit == head.Size && (head.Text != text || tail.Text != text) {
				t.Errorf("%s, whole: got %q and %q", name, head.Text, tail.Text)
			}
		}
	}
}

func TestATailHasTheLineEndsOfItsFileWhereverItIsCut(t *testing.T) {
	const saved = "one\r\ntwo\r\nthree\r\n"
	path := write(t, saved)
	for limit := range int64(len(saved)) {
		if tail, err := Tail(path, limit); tail.Form.Lines("\n") != "\r\n" {
			t.Errorf("%d bytes: got %+v, %v", limit, tail, err)
		}
	}
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		" \n\t\n":                        "",
		"one\n":                          "one",
		"\n \n  one \t\n\ntwo\u00a0\n\n": "  one\n\ntwo",
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestReadAcceptsExactlyTheLimit(t *testing.T) {
	path := write(t, "one\r\n")
	if got, err := Read(path, 5); got.Text != "one\n" || err != nil {
		t.Errorf("at the limit: got %q, %v", got.Text, err)
	}
	_, err := Read(path, 4)
	if err == nil || err.Error() != path+" is larger than the limit of 4 bytes" || fault.Hint(err) == "" {
		t.Errorf("past the limit: got %v", err)
	}
}

func TestReadRefusesWhatIsNoFile(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{
		dir:                           ErrNotRegular,
		pipe:                          ErrNotRegular,
		os.DevNull:                    ErrNotRegular,
		filepath.Join(dir, "missing"): fs.ErrNotExist,
	} {
		if _, err := Read(path, 100); !errors.Is(err, want) || !strings.Contains(err.Error(), path) {
			t.Errorf("Read(%q): got %v, want %v and the path", path, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"a\r\n", "\xff\xfe\x00\xd8", "\x00a\x00\r", "\xe9\x81", "\xef\xbb\xbf\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, _ := Parse("p", data)
		for _, text := range []string{Decode(data), file.Text} {
			if !utf8.ValidString(text) || strings.Contains(text, "\r") || strings.HasPrefix(text, utf8Mark) {
				t.Errorf("got %q", text)
			}
		}
	})
}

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
)

func toUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	for _, text := range []string{
		"",
		"harness = \"codex\"\nevery = \"30m\"\n",
		"Café – naïve 🙂\n\nno last newline",
		"Проверьте почту\nи календарь\n",
		"检查邮件和日历，然后休息。\n没有事情就保持安静。\n",
	} {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		for name, saved := range map[string]string{
			"UTF-8":            text,
			"UTF-8 with BOM":   byteOrderMark + text,
			"CRLF":             crlf,
			"CR":               strings.ReplaceAll(text, "\n", "\r"),
			"UTF-16LE":         toUTF16(text, binary.LittleEndian),
			"UTF-16BE":         toUTF16(text, binary.BigEndian),
			"UTF-16LE for DOS": toUTF16(byteOrderMark+crlf, binary.LittleEndian),
			"UTF-16BE, BOM":    toUTF16(byteOrderMark+text, binary.BigEndian),
		} {
			if got := Decode([]byte(saved)); got != text {
				t.Errorf("%s: got %q, want %q", name, got, text)
			}
		}
	}
}

func TestDecodeRepairsWhatIsNotUTF8(t *testing.T) {
	for _, tt := range []struct{ name, data, want string }{
		{"Windows-1252", "caf\xe9 \x93ok\x94 \x80\x9f", "café “ok” €Ÿ"},
		{"cut in a character", "café \xe2\x82", "café \ufffd"},
		{"UTF-16 cut in a character", "\xff\xfea\x00b", "a\ufffd"},
		{"a stray NUL is not UTF-16", "an ordinary\x00 sentence.", "an ordinary\x00 sentence."},
	} {
		if got := Decode([]byte(tt.data)); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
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
	path := filepath.Join(t.TempDir(), "prompt.md")
	if err := os.WriteFile(path, []byte("one\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path, 5); got != "one\n" || err != nil {
		t.Errorf("at the limit: got %q, %v", got, err)
	}
	_, err := Read(path, 4)
	if tooLarge, ok := errors.AsType[*TooLargeError](err); !ok || *tooLarge != (TooLargeError{path, 4}) {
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
		if text := Decode(data); !utf8.ValidString(text) || strings.Contains(text, "\r") || strings.HasPrefix(text, byteOrderMark) {
			t.Errorf("got %q", text)
		}
	})
}

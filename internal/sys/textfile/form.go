package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// Errors for a file that cannot be read, or edited, without loss.
var (
	ErrNoMark   = fault.New("has NUL bytes, like UTF-16 with no byte-order mark").Try("save it as UTF-8")
	ErrBadUTF16 = fault.New("starts as UTF-16 but is not valid UTF-16").Try("save it as UTF-8")
)

// marks has the encoding that each byte-order mark announces.
var marks = map[string]encoding.Encoding{
	utf8Mark:   unicode.UTF8,
	"\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

const utf8Mark = "\ufeff"

// formWindow is how much of the start of a file formOf looks at.
const formWindow = 4 << 10

// A Form is a file's byte-order mark and line ends, which a writer must keep.
type Form struct {
	mark string
	crlf bool
}

// formOf returns a form with the mark that data starts with, if any. UTF-16
// with no mark would pass for UTF-8, so NUL bytes in several places are an
// error. One run of them, as a crash can leave, is not.
func formOf(data []byte) (Form, error) {
	for mark := range marks {
		if bytes.HasPrefix(data, []byte(mark)) {
			return Form{mark: mark}, nil
		}
	}
	_, rest, _ := bytes.Cut(data[:min(len(data), formWindow)], []byte{0})
	if bytes.IndexByte(bytes.TrimLeft(rest, "\x00"), 0) >= 0 {
		return Form{}, ErrNoMark
	}
	return Form{}, nil
}

// IsUTF16 reports whether the file is in units of two bytes.
func (f Form) IsUTF16() bool { return f.mark != "" && f.mark != utf8Mark }

// Unpack returns a file's text for an edit in place: line ends and bytes that
// are not UTF-8 stay, and [Form.Pack] gives data back exactly.
func Unpack(data []byte) (string, Form, error) {
	text, form, err := decodeFile(data)
	if err == nil && !bytes.Equal(form.Pack(text), data) {
		err = ErrBadUTF16
	}
	return text, form, err
}

// Pack returns the bytes of a whole file that holds text.
func (f Form) Pack(text string) []byte { return append([]byte(f.mark), f.Encode(text)...) }

// Encode returns the bytes that add text to the end of a file.
func (f Form) Encode(text string) []byte {
	if f.IsUTF16() {
		text, _ = marks[f.mark].NewEncoder().String(text) // it replaces bad input, and cannot fail
	}
	return []byte(text)
}

// Lines returns text with the file's line ends in place of "\n".
func (f Form) Lines(text string) string {
	if f.crlf {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

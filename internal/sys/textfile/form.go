package textfile

import (
	"bytes"
	"io/fs"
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

// formOf returns the form of a file that starts with data. UTF-16 with no mark
// would pass for UTF-8, so NUL bytes in several places are an error. One run of
// them, as a crash can leave, is not.
func formOf(path string, data []byte) (Form, error) {
	data = data[:min(len(data), formWindow)]
	var f Form
	for mark := range marks {
		if bytes.HasPrefix(data, []byte(mark)) {
			f.mark = mark
		}
	}
	_, rest, _ := bytes.Cut(data, []byte{0})
	if f.mark == "" && bytes.Contains(bytes.TrimLeft(rest, "\x00"), []byte{0}) {
		return Form{}, &fs.PathError{Op: "read", Path: path, Err: ErrNoMark}
	}
	first, _, _ := bytes.Cut(data, f.Encode("\n"))
	f.crlf = bytes.HasSuffix(first, f.Encode("\r"))
	return f, nil
}

// IsUTF16 reports whether the file is in units of two bytes.
func (f Form) IsUTF16() bool { return f.mark != "" && f.mark != utf8Mark }

// Unpack returns a file's text for an edit in place: line ends and bytes that
// are not UTF-8 stay, and [Form.Pack] gives data back exactly.
func Unpack(path string, data []byte) (string, Form, error) {
	text := decodeMarked(data)
	form, err := formOf(path, data)
	if err == nil && !bytes.Equal(form.Pack(text), data) {
		err = &fs.PathError{Op: "read", Path: path, Err: ErrBadUTF16}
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

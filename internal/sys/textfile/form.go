package textfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Form is how a file was saved. It serves a reader of one part of the file,
// and a writer that must leave the rest as it is.
type Form struct {
	order binary.ByteOrder // nil for 8-bit text
	crlf  bool
}

// Sniff returns the form of the file that starts with head.
func Sniff(head []byte) Form {
	var f Form
	if bytes.IndexByte(head, 0) >= 0 || !utf8.Valid(head) { // as all UTF-16 with a line end or a mark is
		f.order = utf16Order(head)
	}
	first, _, _ := strings.Cut(f.Unpack(head), "\n")
	f.crlf = strings.HasSuffix(first, "\r")
	return f
}

// Unpack undoes UTF-16 and nothing else: marks, line ends and bad bytes stay.
// The part must start at an even offset.
func (f Form) Unpack(part []byte) string {
	if f.order == nil {
		return string(part)
	}
	return fromUTF16(part, f.order)
}

// Pack is the reverse of [Form.Unpack].
func (f Form) Pack(text string) []byte {
	if f.order == nil {
		return []byte(text)
	}
	units := utf16.Encode([]rune(text))
	data := make([]byte, 2*len(units))
	for i, unit := range units {
		f.order.PutUint16(data[2*i:], unit)
	}
	return data
}

// Lines returns text with the file's line ends in place of "\n".
func (f Form) Lines(text string) string {
	if f.crlf {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// Decode is [Decode] for a part that starts at an even offset. Each line that
// is not UTF-8 is judged alone, since several programs may have added to a file.
func (f Form) Decode(part []byte) string {
	text := f.Unpack(part)
	if !utf8.ValidString(text) {
		var mended strings.Builder
		for line := range bytes.Lines(part) {
			mended.WriteString(from8Bit(line))
		}
		text = mended.String()
	}
	return withPlainEnds(text)
}

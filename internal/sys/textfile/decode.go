package textfile

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// ErrLegacy is wrapped in the warning about a file that was read as Windows-1252.
var ErrLegacy = fault.New("not UTF-8, so it is read as Windows-1252, which garbles other encodings").Try("save it as UTF-8")

// A File is the text of a file, or of a part of one.
type File struct {
	// Text is valid UTF-8, with "\n" line ends and no byte-order mark.
	Text string
	// Raw is Text, except that lines which are not UTF-8 keep their bytes. An
	// edit starts from Raw, since those lines may have been decoded wrongly.
	Raw string
	// Warning wraps [ErrLegacy] if there are such lines, and is nil otherwise.
	Warning error
	Form    Form
	Size    int64 // of the whole file, in bytes
}

// Decode returns a program's output, or an argument, as valid UTF-8 with "\n"
// line ends. Bytes that are not text become U+FFFD.
func Decode(data []byte) string {
	return strings.ToValidUTF8(normalize(decodeMarked(data)), string(utf8.RuneError))
}

// Parse returns the text of a file that holds data. The path is only for messages.
func Parse(path string, data []byte) (File, error) {
	form, err := formOf(path, data)
	if err != nil {
		return File{}, err
	}
	return newFile(path, decodeMarked(data), form, int64(len(data))), nil
}

func newFile(path, text string, form Form, size int64) File {
	text = normalize(text)
	f := File{Text: text, Raw: text, Form: form, Size: size}
	if !utf8.ValidString(text) {
		f.Text, f.Warning = FromRaw(text), fmt.Errorf("%s: %w", path, ErrLegacy)
	}
	return f
}

// decodeMarked obeys and removes a byte-order mark. Without one, data stays as it is.
func decodeMarked(data []byte) string {
	text, _, _ := transform.Bytes(xunicode.BOMOverride(transform.Nop), data) // it replaces bad input, and cannot fail
	return string(text)
}

// FromRaw returns what [Unpack] gave, or a part of it, as in [File.Text]. It
// decodes line by line, because the room adds UTF-8 notes to any 8-bit page.
func FromRaw(raw string) string {
	var text strings.Builder
	for line := range strings.Lines(normalize(raw)) {
		if !utf8.ValidString(line) {
			line, _ = charmap.Windows1252.NewDecoder().String(line) // every byte decodes
		}
		text.WriteString(line)
	}
	return text.String()
}

// normalize gives text "\n" line ends, and drops a mark that is there twice.
func normalize(text string) string {
	text = strings.TrimLeft(text, utf8Mark)
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Clean removes what an editor adds unseen: spaces at the ends of lines, and
// blank lines at both ends of the text, the last line end included.
func Clean(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

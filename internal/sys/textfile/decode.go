package textfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// Decode returns data as valid UTF-8, with "\n" line ends and no byte-order
// mark. It reads UTF-8, UTF-16 in either byte order, and Windows-1252. Bytes
// that make no sense become U+FFFD.
func Decode(data []byte) string {
	if order := utf16Order(data); order != nil {
		return withPlainEnds(fromUTF16(data, order))
	}
	return withPlainEnds(from8Bit(data))
}

func from8Bit(data []byte) string {
	switch {
	case utf8.Valid(data):
		return string(data)
	case holdsUTF8(data):
		return strings.ToValidUTF8(string(data), string(utf8.RuneError))
	}
	return fromWindows1252(data)
}

func withPlainEnds(text string) string {
	text = strings.TrimLeft(text, byteOrderMark)
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n")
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

// utf16Order returns the byte order of data, or nil if it is not UTF-16.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return binary.BigEndian
	}

	// Read in the right order, each letter from Latin to Arabic is below
	// U+0900, which no two characters of 8-bit text are. Text in other scripts
	// is rarely valid as UTF-8, and has its line ends to go by.
	orders := [...]binary.ByteOrder{binary.LittleEndian, binary.BigEndian}
	var letters, lineEnds [len(orders)]int
	for i, order := range orders {
		for rest := data; len(rest) >= 2; rest = rest[2:] {
			switch unit := order.Uint16(rest); {
			case unit == '\n':
				lineEnds[i]++
			case unit < 0x900:
				letters[i]++
			}
		}
	}
	for i, order := range orders {
		mostlyLetters := 4*letters[i] > len(data)/2 && letters[i] > 2*letters[1-i]
		if mostlyLetters || lineEnds[i] > lineEnds[1-i] && !utf8.Valid(data) {
			return order
		}
	}
	return nil
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	text := string(utf16.Decode(units))
	if len(data)%2 != 0 {
		text += string(utf8.RuneError)
	}
	return text
}

// holdsUTF8 reports whether data has a well-formed character beyond ASCII,
// which tells damaged UTF-8 from an older encoding.
func holdsUTF8(data []byte) bool {
	return bytes.ContainsFunc(data, func(r rune) bool {
		return r >= utf8.RuneSelf && r != utf8.RuneError
	})
}

func fromWindows1252(data []byte) string {
	// Every byte but these, 0x80 to 0x9f, is its own code point.
	extras := []rune("€\ufffd‚ƒ„…†‡ˆ‰Š‹Œ\ufffdŽ\ufffd\ufffd‘’“”•–—˜™š›œ\ufffdžŸ")
	runes := make([]rune, len(data))
	for i, b := range data {
		runes[i] = rune(b)
		if 0x80 <= b && b <= 0x9f {
			runes[i] = extras[b-0x80]
		}
	}
	return string(runes)
}

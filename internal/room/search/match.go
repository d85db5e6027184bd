package search

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold takes case, accents and width out of text.
func fold(text string) string { return string(appendFolded(nil, text)) }

// appendFolded is where a search spends its time, so ASCII takes a short cut.
func appendFolded(folded []byte, text string) []byte {
	var parts []byte
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			folded = append(folded, lowerASCII[c])
			i++
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		parts = norm.NFKD.AppendString(parts[:0], text[i:i+size])
		for _, r := range string(parts) {
			if r == 'ß' {
				folded = append(folded, "ss"...)
			} else if !isOrnament(r) {
				folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(r))) // both sigmas have one capital
			}
		}
		i += size
	}
	return folded
}

var lowerASCII = func() (table [256]byte) {
	for c := range byte(utf8.RuneSelf) {
		table[c] = byte(unicode.ToLower(rune(c)))
	}
	return table
}()

// A matcher counts a query's terms in passages. Only a word that starts like a term is
// stemmed, so most of a text is never split into words. It serves one goroutine.
type matcher struct {
	terms  []term
	stems  map[string]string
	folded []byte
}

func newMatcher(terms []term) *matcher { return &matcher{terms: terms, stems: map[string]string{}} }

// count returns how often each term is in text, or nil if none is.
func (m *matcher) count(text string) (counts []uint16) {
	m.folded = appendFolded(m.folded[:0], text)
	for i, t := range m.terms {
		if n := m.occurrences(t); n > 0 {
			if counts == nil {
				counts = make([]uint16, len(m.terms))
			}
			counts[i] = uint16(n) // a passage is far shorter than that
		}
	}
	return counts
}

func (m *matcher) occurrences(t term) (n int) {
	if t.prefix == "" {
		return bytes.Count(m.folded, []byte(t.text))
	}
	for at := 0; ; {
		i := bytes.Index(m.folded[at:], []byte(t.prefix))
		if i < 0 {
			return n
		}
		before, _ := utf8.DecodeLastRune(m.folded[:at+i])
		word := m.folded[at+i:]
		if end := bytes.IndexFunc(word, func(r rune) bool { return !isWord(r) }); end >= 0 {
			word = word[:end]
		}
		if !isWord(before) && m.stem(word) == t.text {
			n++
		}
		at += i + max(len(word), 1)
	}
}

func (m *matcher) stem(word []byte) string {
	known, ok := m.stems[string(word)]
	if !ok {
		known = stem(string(word))
		m.stems[string(word)] = known
	}
	return known
}

package search

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold takes case, accents and width out of text.
func fold(text string) string {
	var folded strings.Builder
	for _, r := range norm.NFKD.String(text) {
		if r == 'ß' || r == 'ẞ' {
			folded.WriteString("ss")
		} else if !isOrnament(r) {
			folded.WriteRune(unicode.ToLower(unicode.ToUpper(r))) // both sigmas have one capital
		}
	}
	return folded.String()
}

// A matcher counts a query's terms in passages. Only a word that starts like a term is
// stemmed, so most of a text is never split into words. It serves one goroutine.
type matcher struct {
	terms []term
	// starts is set for the first two bytes of any word that may have a term's stem.
	starts [256][256]bool
	// These save work that is repeated: a word's place among the terms, or -1, and a character's fold.
	places map[string]int
	folds  map[rune]string
	folded []byte
}

func newMatcher(terms []term) *matcher {
	m := &matcher{terms: terms, places: map[string]int{}, folds: map[rune]string{}}
	for _, t := range terms {
		// A stem may differ from its words in its last two letters, as "die" does from "dying".
		for second := range 256 {
			if !t.anywhere && (len(t.text) <= len("die") && t.text[0] < utf8.RuneSelf || t.text[1] == byte(second)) {
				m.starts[t.text[0]][second] = true
			}
		}
	}
	return m
}

// count returns how often each term is in text, or nil if none is.
func (m *matcher) count(text string) (counts []uint16) {
	add := func(place, n int) {
		if place >= 0 && n > 0 {
			if counts == nil {
				counts = make([]uint16, len(m.terms))
			}
			counts[place] += uint16(n) // a passage is far shorter than that
		}
	}
	folded := append(m.appendFolded(m.folded[:0], text), ' ')
	m.folded = folded
	for at := 1; at < len(folded); at++ {
		if m.starts[folded[at-1]][folded[at]] {
			add(m.placeOfWord(at-1), 1)
		}
	}
	for place, t := range m.terms {
		if t.anywhere {
			add(place, bytes.Count(folded, []byte(t.text)))
		}
	}
	return counts
}

// placeOfWord returns the index of the term for the word that starts at an offset, or -1.
func (m *matcher) placeOfWord(at int) int {
	if before, _ := utf8.DecodeLastRune(m.folded[:at]); isWord(before) {
		return -1
	}
	word := m.folded[at:]
	word = word[:bytes.IndexFunc(word, func(r rune) bool { return !isWord(r) })] // a space ends the text
	place, known := m.places[string(word)]
	if !known {
		place = slices.Index(m.terms, term{text: stem(string(word))})
		m.places[string(word)] = place
	}
	return place
}

// appendFolded is [fold] for the text of every note, which is where a search spends its time.
func (m *matcher) appendFolded(folded []byte, text string) []byte {
	for _, r := range text {
		if r < utf8.RuneSelf {
			if 'A' <= r && r <= 'Z' {
				r += 'a' - 'A'
			}
			folded = append(folded, byte(r))
			continue
		}
		known, ok := m.folds[r]
		if !ok {
			known = fold(string(r))
			m.folds[r] = known
		}
		folded = append(folded, known...)
	}
	return folded
}

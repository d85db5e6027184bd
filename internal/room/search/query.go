package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxTerms bounds the work for a query that is a whole page.
const maxTerms = 64

// A term is one thing to look for, in folded text.
type term struct {
	text string
	// anywhere is set for characters of a script that has no spaces. Any other text is a word's stem.
	anywhere bool
}

// stopWords say nothing of what a question is about.
const stopWords = " a about an and are as at be been but by can could did do does for from had has have he her his how i if in " +
	"is it its me my of on or our s she should so t than that the their them then there they this to us was we were what when " +
	"where which who whom why will with would you your "

// parseQuery returns the terms of a query. Stop words count only if there is nothing else.
func parseQuery(query string) []term {
	var terms, stops []term
	for _, run := range runs(query) {
		if characters := []rune(run); isUnspaced(characters[0]) {
			for i := range max(len(characters)-1, 1) {
				terms = append(terms, term{fold(string(characters[i:min(i+2, len(characters))])), true})
			}
			continue
		}
		for word := range strings.FieldsFuncSeq(fold(run), func(r rune) bool { return !isWord(r) }) {
			t := term{text: stem(word)}
			if strings.Contains(stopWords, " "+word+" ") {
				stops = append(stops, t)
			} else {
				terms = append(terms, t)
			}
		}
	}
	if len(terms) == 0 {
		terms = stops
	}
	var distinct []term
	for _, t := range terms {
		if len(distinct) < maxTerms && !slices.Contains(distinct, t) {
			distinct = append(distinct, t)
		}
	}
	return distinct
}

// runs splits text into words, and stretches of a script that has no spaces.
func runs(text string) (all []string) {
	for word := range strings.FieldsFuncSeq(norm.NFKC.String(text), func(r rune) bool { return !isWord(r) && !isUnspaced(r) && !isOrnament(r) }) {
		for word != "" {
			first, _ := utf8.DecodeRuneInString(word)
			end := strings.IndexFunc(word, func(r rune) bool { return isUnspaced(r) != isUnspaced(first) })
			if end < 0 {
				end = len(word)
			}
			all, word = append(all, word[:end]), word[end:]
		}
	}
	return all
}

// isUnspaced reports whether a character is of a script in which spaces do not show where a
// word ends. Korean has spaces, and joins its particles to the word.
func isUnspaced(r rune) bool {
	return r >= 'ก' && (r == 'ー' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan))
}

// isWord reports whether a character is a part of a word, in a script that has spaces.
func isWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	}
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !isOrnament(r) && !isUnspaced(r)
}

// isOrnament reports whether a mark is one that people leave out when they type: an accent,
// a vowel point of Hebrew or Arabic, or the selector that follows an emoji.
func isOrnament(r rune) bool {
	return (r < 0x0700 || unicode.Is(unicode.Variation_Selector, r)) && unicode.Is(unicode.Mn, r)
}

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

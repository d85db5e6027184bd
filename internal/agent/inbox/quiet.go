package inbox

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// pleasantry matches, in lower case and without punctuation, what a model says
// around a quiet word. It lists phrases and sets no length, because news can be short.
var pleasantry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?: (?:` +
		`ok|okay|sure|done|noted|understood|thanks|thank you|cheers|hi|hello|standing by|and|so|reply|status|` +
		`(?:all|everything)(?: is| s| looks| seems)? (?:good|well|clear|quiet|fine|ok|okay|normal|calm|set)|looks good|` +
		`(?:there is |there s )?nothing(?: new| else| urgent)?(?: to report| to do| to add| needs(?: your)? attention)?|` +
		`no (?:news|updates?|changes?|issues|action (?:needed|required))(?: to report)?|` +
		`here|today|for now|right now|at the moment|` +
		`good (?:morning|night|evening|afternoon)|have a (?:good|great|nice|lovely) (?:day|night|evening|weekend|one)` +
		`))*$`)
})

// tag matches the markup of HTML that has no words of its own.
var tag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?i)</?(?:b|i|em|strong|code|pre|p|br|final)>|```\\w+\n")
})

// News returns a reply without the quiet words, and whether it was quiet: empty, or
// such a word with only markup and a pleasantry around it.
func News(reply string, quietWords []string) (news string, quiet bool) {
	news, rest, found := reply, " "+words(tag().ReplaceAllString(reply, " "))+" ", false
	for _, word := range quietWords {
		news = withoutWord(news, word)
		for spelt := " " + words(word) + " "; strings.Contains(rest, spelt); found = true {
			rest = strings.Replace(rest, spelt, " ", 1)
		}
	}
	quiet = strings.TrimSpace(reply) == "" || found && pleasantry().MatchString(strings.TrimRight(rest, " "))
	return strings.TrimSpace(news), quiet
}

// words returns the letters and digits of text, in lower case, with a space between words.
func words(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}

// withoutWord removes a word, with the emphasis around it and the stop after it.
func withoutWord(text, word string) string {
	if !strings.Contains(words(text), words(word)) {
		return text // which spares most replies a pattern
	}
	spelt := strings.ReplaceAll(regexp.QuoteMeta(word), "_", `\\?_`)
	if strings.Contains(word, "_") { // no sentence has it, in whatever case
		spelt = "(?i:" + spelt + ")"
	}
	pattern := regexp.MustCompile("(^|[^\\pL\\pN_*`@/-])[*_`]*" + spelt + "[*_`]*(?:[.!:,]?(?:[ \\t]+(?:[-—–][ \\t]+)?|$)|([^\\pL\\pN_@]))")
	for pattern.MatchString(text) {
		text = pattern.ReplaceAllString(text, "$1$2")
	}
	return text
}

package command

import (
	"regexp"
	"slices"
	"strings"
)

// A command's complaint goes on to logs, alerts and pings, so what may be
// private in it is replaced by mask.
const mask = "…"

// withoutURLSecrets leaves the scheme and host of each URL. A webhook keeps its
// token in one of the other parts.
func withoutURLSecrets(complaint string) string {
	url := regexp.MustCompile(`(\w://)(?:[^\s/]*@)?([^\s/?#"']*)[^\s"']*`)
	return url.ReplaceAllStringFunc(complaint, func(whole string) string {
		if kept := url.ReplaceAllString(whole, "$1$2"); kept != whole {
			return kept + "/" + mask
		}
		return whole
	})
}

// echoWords is how many words in a row make a quotation, and not a coincidence.
const echoWords = 4

// withoutEcho masks what a complaint quotes of the command's input, which
// may be a prompt.
func withoutEcho(complaint, input string) string {
	input = strings.Join(strings.Fields(input), " ")
	words := strings.Fields(complaint)
	masked := slices.Clone(words)
	for i := 0; i+echoWords <= len(words); i++ {
		if strings.Contains(input, strings.Join(words[i:i+echoWords], " ")) {
			copy(masked[i:], slices.Repeat([]string{mask}, echoWords))
		}
	}
	return strings.Join(slices.CompactFunc(masked, func(a, b string) bool { return a == mask && b == mask }), " ")
}

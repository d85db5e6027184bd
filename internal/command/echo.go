package command

import (
	"slices"
	"strings"
)

// echoWords is how many words in a row make a quotation, and not a coincidence.
const echoWords = 4

// withoutEcho masks what a complaint quotes of the command's input. The input
// may be a prompt, and the complaint goes on to logs, alerts and pings.
func withoutEcho(complaint, input string) string {
	const mask = "…"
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

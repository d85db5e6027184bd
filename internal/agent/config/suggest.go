package config

import (
	"fmt"
	"strings"
)

// suggest returns the fix for a word that is not among the choices: the one
// that was probably meant, or else all of them.
func suggest(word string, choices []string) string {
	word = normalize(word)
	// One typo in every three letters still leaves a word recognisable.
	best, fewest := "", max(len(word)/3, 1)+1
	for _, choice := range choices {
		distance := editDistance(word, normalize(choice))
		if len(word) >= 3 && (strings.HasPrefix(normalize(choice), word) || strings.HasPrefix(word, normalize(choice))) {
			distance = min(distance, 1)
		}
		if distance < fewest {
			best, fewest = choice, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + strings.Join(choices, ", ")
}

// normalize removes the differences that do not matter in a key or a name: case,
// and how its words are joined.
func normalize(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// editDistance counts the letters that must be added, dropped, changed or
// swapped with a neighbour to turn a into b.
func editDistance(a, b string) int {
	var twoUp, up []int
	for i := range len(a) + 1 {
		row := make([]int, len(b)+1)
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = up[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(twoUp[j-2], up[j], row[j-1])
			default:
				row[j] = 1 + min(up[j-1], up[j], row[j-1])
			}
		}
		twoUp, up = up, row
	}
	return up[len(b)]
}

package launch

import (
	"slices"
	"strings"
)

// A Flag is the syntax of one of a program's flags.
type Flag struct {
	Spellings []string
	hasValue  bool
	isList    bool
}

// Switch returns a flag that takes no value.
func Switch(spellings ...string) Flag { return Flag{Spellings: spellings} }

// Single returns a flag that takes the next word, whatever that starts with.
func Single(spellings ...string) Flag { return Flag{Spellings: spellings, hasValue: true} }

// List returns a flag that takes the next word, and then each up to the next flag.
func List(spellings ...string) Flag { return Flag{Spellings: spellings, hasValue: true, isList: true} }

// Name returns the first spelling.
func (f Flag) Name() string { return f.Spellings[0] }

// With returns the one word that gives the flag a value.
func (f Flag) With(value string) string {
	if !f.hasValue {
		return f.Name()
	}
	return f.Name() + "=" + value
}

// Parse returns the values of each of the flags that is given before any "--", by
// its name. A switch has an empty value. So has a flag that ends the line, because
// an empty last word cannot be read from a process.
func (a Args) Parse(flags []Flag) map[string][]string {
	given := map[string][]string{}
	for len(a) > 0 && a[0] != "--" {
		spelling, value, joined := strings.Cut(a[0], "=")
		a = a[1:]
		i := slices.IndexFunc(flags, func(f Flag) bool { return slices.Contains(f.Spellings, spelling) })
		if i < 0 {
			continue
		}
		f, values := flags[i], []string{value}
		if f.hasValue && !joined && len(a) > 0 {
			n := 1
			for f.isList && n < len(a) && !strings.HasPrefix(a[n], "-") {
				n++
			}
			values, a = a[:n], a[n:]
		}
		given[f.Name()] = append(given[f.Name()], values...)
	}
	return given
}

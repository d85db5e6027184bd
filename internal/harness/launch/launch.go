// Package launch reads how an agent program was started, and helps to start it
// again in the same way.
package launch

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// Program returns the path of a program: the recorded one if it is still there,
// or else the one with that name on our PATH.
func Program(recorded, name string) (string, error) {
	if path, err := exec.LookPath(recorded); err == nil {
		return path, nil
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fault.New("%s is not at its recorded path %q: %w", name, recorded, err).Try("put %s on the PATH", name)
	}
	return path, nil
}

// Args is a command line.
type Args []string

// Has reports whether a flag is given, in any of its spellings.
func (a Args) Has(spellings ...string) bool {
	return slices.ContainsFunc(a, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(spellings, flag)
	})
}

// Among returns the first spelling of each of the flags that is given.
func (a Args) Among(flags [][]string) (given []string) {
	for _, spellings := range flags {
		if a.Has(spellings...) {
			given = append(given, spellings[0])
		}
	}
	return given
}

// Values returns the value of each use of a flag.
func (a Args) Values(flag string) (values []string) {
	for i, arg := range a {
		if value, ok := strings.CutPrefix(arg, flag+"="); ok {
			values = append(values, value)
		} else if arg == flag && i+1 < len(a) {
			values = append(values, a[i+1])
		}
	}
	return values
}

// Env is an environment, as KEY=value. The last value of a key applies.
type Env []string

// Get returns the value of a variable, or "".
func (e Env) Get(key string) string {
	for _, variable := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(variable, key+"="); ok {
			return value
		}
	}
	return ""
}

// Which returns the full path of a program on the PATH of e, or "".
func (e Env) Which(program string) string {
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path
		}
	}
	return ""
}

// Without returns a copy of e that lacks the variables whose keys match any of
// the patterns, which have the syntax of [filepath.Match].
func (e Env) Without(patterns ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(variable string) bool {
		key, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := filepath.Match(pattern, key) // the patterns are constants
			return matched
		})
	})
}

// Preferring returns e with the folder of program first on its PATH.
func (e Env) Preferring(program string) Env {
	path := append([]string{filepath.Dir(program)}, filepath.SplitList(e.Get("PATH"))...)
	return append(slices.Clip(e), "PATH="+strings.Join(path, string(filepath.ListSeparator)))
}

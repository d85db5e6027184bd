// Package envfile reads the variables that the user keeps for an agent, such as its API key.
package envfile

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-envparse"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

const maxSize = 256 << 10

// Vars are the variables of a file, by name.
type Vars map[string]string

// Read reads a file that only its owner can get at. With no path there are no variables.
// No error holds any of the file's text.
func Read(path string) (Vars, error) {
	if path == "" {
		return nil, nil
	}
	file, err := textfile.Read(path, maxSize)
	if err != nil {
		return nil, fault.New("env_file: %w", err).Try("%s", cmp.Or(fault.Hint(err), "write that file, or correct env_file"))
	}
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
		return nil, fault.New("env_file %s is open to other users", path).Try("run `%s`", plain.Shell("chmod", "600", path))
	}
	vars, err := envparse.Parse(strings.NewReader(file.Raw))
	if bad, ok := errors.AsType[*envparse.ParseError](err); ok {
		return nil, fault.New("env_file %s: line %d cannot be read", path, bad.Line).Try(`write NAME=value or NAME="value", each on one line`)
	}
	return vars, err
}

// List returns the variables as KEY=value.
func (v Vars) List() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		list = append(list, name+"="+v[name])
	}
	return list
}

// Export adds the variables to this process's environment.
func (v Vars) Export() error {
	for name, value := range v {
		if os.Setenv(name, value) != nil {
			return fault.New("env_file: %s cannot be set", name)
		}
	}
	return nil
}

// shortestSecret keeps values such as "1" and "true" from being masked wherever they occur.
const shortestSecret = 6

// Mask returns text without the values.
func (v Vars) Mask(text string) string {
	longestFirst := func(a, b string) int { return len(b) - len(a) }
	for _, value := range slices.SortedFunc(maps.Values(v), longestFirst) {
		if len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, redact.Mask)
		}
	}
	return text
}

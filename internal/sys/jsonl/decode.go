package jsonl

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
)

// Decode yields the lines that decode as a T, and skips the others. A log that
// cannot be read yields nothing. If filters are given, a line that contains none
// of them is skipped before it is decoded, which is much cheaper.
func Decode[T any](lines iter.Seq2[[]byte, error], filters ...string) iter.Seq[T] {
	return func(yield func(T) bool) {
		for line := range lines {
			contains := func(filter string) bool { return bytes.Contains(line, []byte(filter)) }
			if len(filters) > 0 && !slices.ContainsFunc(filters, contains) {
				continue
			}
			var value T
			if json.Unmarshal(line, &value) == nil && !yield(value) {
				return
			}
		}
	}
}

package status

import "slices"

// Sessions shortens session ids as far as they can still be told apart. The zero
// value knows none.
type Sessions struct{ sorted []string }

// Add makes an id known.
func (s *Sessions) Add(id string) {
	if i, known := slices.BinarySearch(s.sorted, id); !known {
		s.sorted = slices.Insert(s.sorted, i, id)
	}
}

// Label returns a short id whole, since a person chose it. Of a long one it
// returns a start that no other known id has.
func (s *Sessions) Label(id string) string {
	const usual, longest, tail = 8, 20, 10
	text := []rune(id)
	if len(text) <= longest {
		return id
	}
	// The ids that share most with this one are its neighbours.
	i, _ := slices.BinarySearch(s.sorted, id)
	n := usual
	for _, other := range s.sorted[max(0, i-1):min(i+2, len(s.sorted))] {
		if other != id {
			n = max(n, min(commonPrefix(text, []rune(other))+1, len(text)))
		}
	}
	if n <= longest {
		return string(text[:n])
	}
	return string(text[:usual]) + "…" + string(text[n-tail:n])
}

func commonPrefix(a, b []rune) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

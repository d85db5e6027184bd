package proc

import "iter"

// Ancestors yields the parent of pid, then its parent, and so on, for as long
// as they can be looked up. It does not yield pid itself.
func Ancestors(pid int) iter.Seq[Info] {
	return func(yield func(Info) bool) {
		// Pids can be reused while we walk, so the chain could be a loop.
		const maxDepth = 256
		info, err := Lookup(pid)
		for depth := 0; err == nil && depth < maxDepth; depth++ {
			if info, err = Lookup(info.Parent); err == nil && !yield(info) {
				return
			}
		}
	}
}

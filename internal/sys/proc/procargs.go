package proc

import (
	"encoding/binary"
	"slices"
	"strings"
)

// An invocation is how a process was started.
type invocation struct {
	program   string
	args, env []string
}

// parseProcArgs reads the sysctl kern.procargs2 of macOS. It holds the number of arguments,
// the program's path, padding, the arguments, and then the environment up to an empty string.
func parseProcArgs(raw []byte) (invocation, error) {
	const countSize = 4
	if len(raw) < countSize {
		return invocation{}, ErrGone
	}
	program, rest, _ := strings.Cut(string(raw[countSize:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(raw)), len(words))
	args, env := words[:count], words[count:]
	if end := slices.Index(env, ""); end >= 0 {
		env = env[:end]
	}
	return invocation{program, args, env}, nil
}

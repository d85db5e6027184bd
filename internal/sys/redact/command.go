package redact

import (
	"fmt"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

// secretArgument captures a flag, variable or header whose name suggests a secret,
// and matches its value too.
var secretArgument = pattern(`(?i)((?:(?:^|\s)(?:-u|--user|-[\w-]*` + secretName + `)[\s=]+)|\w*` + secretName + `\w*(?:=|["']?:\s*(?:basic |bearer |token )?))(?:"[^"]*"|'[^']*'|[^\s"']+)`)

const secretName = `(?:key|token|secret|pass|password|pwd|auth|authorization|cookie|credentials?)`

// Command returns the start of a command line, as one line without secrets.
func Command(line string) string {
	const longest = 120
	line = strings.Join(strings.Fields(plain.Line(Output(secretArgument().ReplaceAllString(line, "${1}"+Mask), ""))), " ")
	if start := fmt.Sprintf("%.*s", longest, line); start != line {
		return start + Mask
	}
	return line
}

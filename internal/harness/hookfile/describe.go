package hookfile

import (
	"fmt"

	"github.com/heartbeat/heartbeat/internal/sys/redact"
)

// Describe names another tool's hook for an alert: its command, without secrets,
// and where it is set.
func Describe(command, source string) string {
	return fmt.Sprintf("the hook `%s` from %s", redact.Command(command), source)
}

package harness

import (
	"fmt"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/redact"
	"github.com/heartbeat/heartbeat/tick"
)

// RefusedWith returns the [tick.Progress.Refusal] for a message that was stopped
// with these words, by a hook that the log does not name.
func RefusedWith(words string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(words), "\n")
	if line == "" {
		return tick.NoTurnFollowed
	}
	return fmt.Sprintf("it was stopped with %q; %s", redact.Command(line), tick.NoTurnFollowed)
}

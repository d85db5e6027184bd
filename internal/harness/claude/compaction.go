package claude

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
)

// Claude Code compacts well before the model's window is full, and no hook says when.
const (
	autoWindow     = 400_000 // what "auto" stands for, where the model has more
	minWindow      = 100_000
	summaryReserve = 33_000 // kept free for the summary
)

// A compactionSetting is a number of tokens, or "auto".
type compactionSetting struct {
	Window any `json:"autoCompactWindow"`
}

// compactionThreshold returns the size of context at which the conversation of e
// may be compacted, or 0 if e does not give the model's window.
func compactionThreshold(e harness.Event, model string) int64 {
	if e.Window <= summaryReserve {
		return 0
	}
	var chosen any
	for _, l := range layers(configDir(nil), os.Getenv("CLAUDE_PROJECT_DIR"), nil) {
		chosen = cmp.Or(l.Window, chosen)
		for name, own := range l.Models {
			if strings.Contains(model, name) { // a model's name may have a date or a provider added
				chosen = cmp.Or(own.Window, chosen)
			}
		}
	}
	window := cmp.Or(tokenCount(os.Getenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW")), tokenCount(fmt.Sprint(chosen)), autoWindow)
	return min(e.Window, window) - summaryReserve
}

// tokenCount reads a window such as "200000", "200k" or "1m". Anything else is 0.
func tokenCount(text string) int64 {
	n, err := strconv.ParseFloat(strings.NewReplacer("k", "e3", "m", "e6").Replace(strings.ToLower(text)), 64)
	if err != nil || !(n > 0) {
		return 0
	}
	return int64(min(max(n, minWindow), 1e12))
}

package claude

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
)

// Claude Code folds well short of the model's window, and tells no hook where.
const (
	autoWindow  = 400_000 // what "auto" stands for, where the model has more
	leastWindow = 100_000
	foldMargin  = 33_000 // kept free for the summary
)

// A foldSetting is a number of tokens, or "auto".
type foldSetting struct {
	Window any `json:"autoCompactWindow"`
}

// foldPoint returns the size of context at which the conversation of e may be
// folded, or 0 if e does not give the model's window.
func foldPoint(e harness.Event, model string) int64 {
	if e.Window <= foldMargin {
		return 0
	}
	var chosen any
	for _, l := range layers(configDir(nil), os.Getenv("CLAUDE_PROJECT_DIR"), nil) {
		chosen = firstSet(l.Window, chosen)
		for name, own := range l.Models {
			if strings.Contains(model, name) { // a model's name may have a date or a provider added
				chosen = firstSet(own.Window, chosen)
			}
		}
	}
	window := cmp.Or(tokenCount(os.Getenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW")), tokenCount(fmt.Sprint(chosen)), autoWindow)
	return min(e.Window, window) - foldMargin
}

func firstSet(value, fallback any) any {
	if value == nil {
		return fallback
	}
	return value
}

// tokenCount reads a window such as "200000", "200k" or "1m". Anything else is 0.
func tokenCount(text string) int64 {
	n, err := strconv.ParseFloat(strings.NewReplacer("k", "e3", "m", "e6").Replace(strings.ToLower(text)), 64)
	if err != nil || !(n > 0) {
		return 0
	}
	return int64(min(max(n, leastWindow), 1e12))
}

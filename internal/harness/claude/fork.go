package claude

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// forkPoint describes the last reply that a new copy has taken over, as its start
// hook gives it: by its tokens, and its time in Unix seconds.
const forkPoint = "%d at %d"

// forkedFrom reports whether a session that has no log yet was copied from owner. Its
// command line may name the original. If that was picked from a list or by its title,
// or was merely the latest, the original is the one with the same last reply.
func forkedFrom(owner, fork tick.Owner) bool {
	line, _ := proc.Args(fork.PID)
	args := launch.Args(line)
	isID := regexp.MustCompile(`^[[:xdigit:]]{8}-[[:xdigit:]-]{27}$`).MatchString
	if named := append(args.Values("--resume"), args.Values("-r")...); slices.ContainsFunc(named, isID) {
		return slices.Contains(named, owner.ID)
	}

	var tokens, seconds int64
	if _, err := fmt.Sscanf(fork.Address[keyForkPoint], forkPoint, &tokens, &seconds); err != nil {
		return false
	}
	const hookDelay = 5 * time.Second
	for r := range jsonl.Decode[turnRecord](jsonl.Tail(owner.Address[keyLog], shortScan), replyFilter) {
		if r.tokens().Total() == tokens && r.Time.Sub(time.Unix(seconds, 0)).Abs() <= hookDelay {
			return true
		}
	}
	return false
}

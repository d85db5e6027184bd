package opencode

import (
	"cmp"
	"context"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// A turn is the time from a prompt until its session is idle again.
type turn struct {
	ID    string `json:"id"`
	Human bool   `json:"human"` // a prompt in it had no stamp
	// Calls holds the cost of each call of the model, and Newest that of the
	// last one that was not a subagent's.
	Calls  []tokens `json:"calls"`
	Newest tokens   `json:"newest"`
	Window int64    `json:"window"`
}

// tokens are OpenCode's counts, which do not overlap.
type tokens struct {
	Input     int64 `json:"input"`
	Output    int64 `json:"output"`
	Reasoning int64 `json:"reasoning"`
	Cache     struct {
		Read  int64 `json:"read"`
		Write int64 `json:"write"`
	} `json:"cache"`
}

func (t tokens) cost() tick.Tokens {
	return tick.Tokens{Input: t.Input + t.Cache.Write, Cached: t.Cache.Read, Output: t.Output + t.Reasoning}
}

// reportOf returns the report of the process that e came from, which the plugin
// saved before it called the hook. It is empty if the file has been removed since.
func reportOf(e harness.Event) report {
	r, _ := readReport(e.From.Address[keySpool], e.From.PID, e.From.Started)
	return r
}

// endedBy returns the turn that e ends, or the zero value.
func endedBy(e harness.Event) turn {
	if last := reportOf(e).Sessions[e.From.ID].Last; last.ID == e.Turn {
		return last
	}
	return turn{}
}

// Usage implements [harness.Meter].
func (Harness) Usage(_ context.Context, e harness.Event) (harness.Usage, bool) {
	t := endedBy(e)
	usage := harness.Usage{Context: t.Newest.cost().Total(), Window: t.Window}
	for _, call := range t.Calls {
		usage.Tokens = usage.Plus(call.cost())
	}
	return usage, usage.Total() > 0
}

// Speaker implements [harness.TranscriptReader]. OpenCode does not record where a prompt
// came from, so any that has no stamp is taken for a human's.
func (Harness) Speaker(_ context.Context, e harness.Event) harness.Speaker {
	if endedBy(e).Human {
		return harness.Human
	}
	return harness.Untold
}

// Kinship implements [harness.TranscriptReader].
func (Harness) Kinship(_ context.Context, owner tick.Owner, e harness.Event) tick.Kinship {
	switch root := e.From.Address[keyRoot]; {
	case e.Kind == harness.Started && owner.SharesProcess(e.From.Session) && reportOf(e).Replaced == owner.ID:
		return tick.Continuation
	case root != "" && root == owner.Address[keyRoot]:
		return tick.Copy
	}
	return tick.Unrelated
}

// A turnError is an error as OpenCode names it. A call that is being retried
// has only a message.
type turnError struct {
	Name    string `json:"name"`
	Status  int    `json:"status"`
	Message string `json:"message"`
}

func (e turnError) problem() tick.TurnError {
	mentions := func(phrase string) bool { return strings.Contains(strings.ToLower(e.Message), phrase) }
	reason, fix := tick.APIError, ""
	switch {
	case e.Name == "ProviderAuthError", e.Status == 401, e.Status == 403:
		reason, fix = tick.Auth, "run `opencode auth login`, or fix the provider's API key"
	case e.Name == "ContextOverflowError":
		reason = tick.TooLong
	case e.Status == 429, mentions("rate limit"), mentions("too many requests"), mentions("usage limit"):
		reason = tick.RateLimit
	case e.Status >= 500, e.Name == "":
		reason = tick.ServerError
	}
	return harness.ModelFailure(reason, cmp.Or(strings.TrimSpace(e.Message), e.Name), fix)
}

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

	// Replies counts the model's responses since the last message of ours.
	Replies int             `json:"replies"`
	Run     tick.Repetition `json:"run"`
	Longest tick.Repetition `json:"longest"`
	ending                  // once it is over
}

func (t turn) cost() (sum tick.Tokens) {
	for _, call := range t.Calls {
		sum = sum.Plus(call.cost())
	}
	return sum
}

// An ending is the state in which a session went idle.
type ending struct {
	Finish string    `json:"finish"` // why the model last stopped
	Error  turnError `json:"error"`
	Empty  bool      `json:"empty"`
	// Unanswered is set if the model never saw our message, and Refused if it was
	// not even stored, which is what a plugin that throws an error does to it.
	Unanswered bool `json:"unanswered"`
	Refused    bool `json:"refused"`
}

// outcome says how a turn ended. OpenCode goes idle in the same way after a
// reply, an error, Esc and a refused permission.
func (e ending) outcome() (harness.EventKind, tick.TurnError) {
	unanswered := func(detail string) tick.TurnError {
		return tick.TurnError{Problem: tick.Problem{Reason: tick.Unanswered, Detail: detail}}
	}
	aborted := e.Error.Name == "MessageAbortedError"
	switch {
	case e.Refused && !aborted:
		return harness.Failed, unanswered(harness.RefusedWith(e.Error.Message))
	case e.Error.Name != "" && !aborted:
		return harness.Failed, e.Error.problem()
	case e.Unanswered:
		return harness.Failed, unanswered("OpenCode stored the beat, and went idle without showing it to the model; look at the conversation")
	case aborted, e.Finish == "", e.Finish == "tool-calls":
		return harness.Interrupted, tick.TurnError{}
	}
	return harness.Answered, tick.TurnError{}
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
	usage := harness.Usage{Tokens: t.cost(), Context: t.Newest.cost().Total(), Window: t.Window}
	return usage, usage.Total() > 0
}

// TurnCursor implements [harness.TurnReader]. The plugin does the counting, so there
// is no place to keep.
func (Harness) TurnCursor(harness.Site, harness.Event) string { return "" }

// ReadTurn implements [harness.TurnReader]. An older plugin does not name a turn as
// it begins, and reports nothing until it ends.
func (Harness) ReadTurn(_ context.Context, site harness.Site, owner tick.Owner, w tick.Watch) tick.Progress {
	r, err := readReport(spool(site), owner.PID, owner.Started)
	s, p := r.Sessions[owner.ID], w.Progress
	switch {
	case err != nil, w.ID == "":
		p.Blind = true
	case s.Open.ID == w.ID:
		p = s.Open.progress()
	case s.Last.ID == w.ID:
		p = s.Last.progress()
		kind, failure := s.Last.outcome()
		p.Error, p.Interrupted, p.Over = failure, kind == harness.Interrupted, s.Open.ID != ""
	default:
		p.Blind, p.Over = true, true
	}
	return p
}

func (t turn) progress() tick.Progress {
	return tick.Progress{Replies: t.Replies, Tokens: t.cost(), Run: t.Run, Longest: t.Longest}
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
	case e.Status == 429, mentions("rate limit"), mentions("too many requests"), mentions("usage limit"),
		e.Name == "" && (mentions("limit") || mentions("quota")):
		reason = tick.RateLimit
	case e.Status >= 500, e.Name == "":
		reason = tick.ServerError
	}
	return harness.ModelFailure(reason, cmp.Or(strings.TrimSpace(e.Message), e.Name), fix)
}

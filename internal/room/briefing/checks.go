package briefing

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/tick"
)

// turnsToCheckpoint is how many may pass with no note before the agent is asked for one.
const turnsToCheckpoint = 10

// checks is what "room_checks" keeps from one prompt to the next. They ask, and never
// hold a turn back, since they go by words and counts alone.
type checks struct {
	// Session had the last turn, and Turn says where that began in its log.
	Session string     `json:"session,omitempty"`
	Turn    tick.Watch `json:"turn,omitzero"`
	// Claim is the part of its reply that claims to know something, if there is one.
	Claim string `json:"claim,omitempty"`

	// Pages is a digest of the pages as they last changed, and Turns counts those since.
	Pages uint64 `json:"pages,omitempty"`
	Turns int    `json:"turns,omitempty"`
}

// begin adds the questions that are due with a prompt.
func (c *checks) begin(ctx context.Context, a *agent.Agent, r room.Room, e harness.Event, reply *harness.Reply) {
	last, wanted := *c, a.Settings.Briefing.Checks
	*c = checks{}
	if logs, ok := a.Harness.(harness.TurnReader); ok && slices.Contains(wanted, config.CheckClaims) {
		// The log lags behind the end of a turn, so it is read only now.
		if last.Claim != "" && last.Session == e.From.ID {
			if did := logs.ReadTurn(ctx, a.Site(), e.From, last.Turn); did.Replies > 0 && !did.Blind && did.Longest.Calls == 0 {
				reply.Context = paragraphs(reply.Context, a.Writer().AskOfClaim(room.Quote(last.Claim)))
			}
		}
		c.Session = e.From.ID
		c.Turn = tick.Watch{ID: e.Turn, Began: a.Now().Instant, Progress: tick.Progress{Cursor: logs.TurnCursor(a.Site(), e)}}
	}
	if slices.Contains(wanted, config.CheckCheckpoint) {
		if c.Pages = digest(r.Written()); c.Pages == last.Pages {
			c.Turns = last.Turns
		}
		if stamp, stamped := tick.FindStamp(e.Text); stamped && stamp.Kind != tick.Job {
			return // an idle agent has nothing to note
		}
		if c.Turns >= turnsToCheckpoint {
			reply.Context, c.Turns = paragraphs(reply.Context, a.Writer().AskForNote(c.Turns)), 0
		}
		c.Turns++
	}
}

// end keeps what the turn has claimed.
func (c *checks) end(e harness.Event) {
	if c.Session != e.From.ID {
		return
	}
	c.Claim = findClaim(e.Reply)
	if e.Work.Replies > 0 {
		c.Turn = tick.Watch{ID: c.Turn.ID, Progress: e.Work}
	}
}

// claimPattern matches a report of having looked, and a measured figure. A bare
// number is more often a date, a version or a place in a list.
const claimPattern = `(?i)\bI(?:['’]ve| have)?(?: just| also| already)? (?:(?:double-|re-?)?checked|verified|confirmed|tested|measured|counted|ran)\b` +
	`|\btests (?:all |now )?pass|[$€£]\d|\d ?%|\b\d[\d,.]* ?(?:[kmg]i?b|ms)\b` +
	`|\b\d[\d,.]* (?:\w+ )?(?:tests|files|rows|lines|errors|failures|records|requests|users|items|commits|emails|messages|tickets|issues)\b`

// findClaim returns the first sentence of a reply that makes one, or "".
func findClaim(reply string) string {
	const longest = 200
	at := regexp.MustCompile(claimPattern).FindStringIndex(reply)
	if at == nil {
		return ""
	}
	start := max(strings.LastIndex(reply[:at[0]], ". ")+1, strings.LastIndexByte(reply[:at[0]], '\n')+1)
	rest, _, _ := strings.Cut(reply[at[1]:], "\n")
	rest, _, _ = strings.Cut(rest, ". ")
	if at[0]-start > longest/2 {
		start = at[0]
	}
	return room.Clip(strings.TrimSpace(reply[start:at[1]]+rest), longest)
}

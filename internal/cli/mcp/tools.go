package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/cli/digest"
	"github.com/heartbeat/heartbeat/internal/cli/history"
	"github.com/heartbeat/heartbeat/internal/cli/messages"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/room/search"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

func addTools(s server) {
	var verbs strings.Builder
	for _, v := range room.Verbs() {
		fmt.Fprintf(&verbs, "\n%s: %s.", v.Name, v.Does)
	}
	add(s, "search", reads, "Find passages in all your notes. It matches words and not meanings, so try other words if it finds nothing.", inRoom(searchNotes))
	add(s, "brief", reads, "Get your briefing: where you left off, who waits on you, the newest facts, and the open items with their IDs.", inRoom(brief))
	add(s, "digest", reads, "Get the report on your recent work: what ran, what you said, what failed and what it cost.", report)
	add(s, "context", reads, "See how full your context was after your last turn.", inRoom(fill))
	add(s, "note", adds, "Add a note to your room, with one of these verbs."+verbs.String(), inRoom(note))
	add(s, "done", adds, "Close a to-do, or something owed or awaited.", inRoom(done))
	add(s, "tell", adds, "Send your human a notification. Keep it for what should not wait.", tell)
	add(s, "remind", adds, "Have a message sent to you at a later time.", remind)
}

// asData marks a text that holds notes.
func asData(title, text string) string {
	return "[" + title + ". " + room.QuotesAreData + "]\n" + room.Quote(text)
}

func searchNotes(ctx context.Context, a *agent.Agent, in struct {
	Query string `json:"query" jsonschema:"some words, or a whole question"`
	Top   int    `json:"top,omitempty" jsonschema:"how many passages to return; 5 by default"`
},
) (string, error) {
	result, err := search.Run(ctx, briefing.Room(a), in.Query, cmp.Or(in.Top, search.DefaultTop), briefing.Memory(a)...)
	return result.String(), err
}

func brief(ctx context.Context, a *agent.Agent, in struct {
	Prompt string `json:"prompt,omitempty" jsonschema:"what you are working on, for the commands that your human has added"`
},
) (string, error) {
	return briefing.Current(ctx, a, in.Prompt), nil
}

func report(ctx context.Context, a *agent.Agent, in struct {
	Since string `json:"since,omitempty" jsonschema:"how far back, such as 8h, or a time such as 22:00; 24h by default"`
},
) (string, error) {
	since, err := history.ParseSince(cmp.Or(in.Since, "24h"), a.LocalTime())
	if err != nil {
		return "", err
	}
	return asData("Your report", digest.Write(a, a.Observe(ctx), since)), nil
}

func fill(_ context.Context, a *agent.Agent, _ struct{}) (string, error) {
	return briefing.DescribeFill(a), nil
}

func note(ctx context.Context, a *agent.Agent, in struct {
	Text string `json:"text"`
	Verb string `json:"verb,omitempty" jsonschema:"the kind of note; remember by default"`
},
) (string, error) {
	var names []string
	for _, v := range room.Verbs() {
		if names = append(names, v.Name); v.Name == cmp.Or(in.Verb, "remember") {
			r := briefing.Room(a)
			id, err := r.Add(ctx, v.Page, in.Text, a.LocalTime())
			if id != "" {
				id = ", as " + id
			}
			return "Added to " + r.Name(r.Path(v.Page)) + id + ".", err
		}
	}
	return "", fault.Usage("there is no verb %.40q", in.Verb).Try("use %s", strings.Join(names, ", "))
}

func done(ctx context.Context, a *agent.Agent, in struct {
	ID      string `json:"id" jsonschema:"as the briefing shows it, such as t-3fa29"`
	Receipt string `json:"receipt,omitempty" jsonschema:"proof of delivery, such as a link; something owed needs one"`
},
) (string, error) {
	text, err := briefing.Room(a).Close(ctx, in.ID, in.Receipt, a.LocalTime())
	return asData("Closed", text), err
}

func tell(ctx context.Context, a *agent.Agent, in struct {
	Text string `json:"text"`
},
) (string, error) {
	return "It is on its way to your human.", messages.Tell(ctx, a, in.Text)
}

func remind(ctx context.Context, a *agent.Agent, in struct {
	Text string `json:"text"`
	At   string `json:"at" jsonschema:"a duration such as 2h, or a time such as tomorrow 9:00"`
},
) (string, error) {
	at, err := messages.ParseAt("at", in.At, a.LocalTime())
	if err != nil {
		return "", err
	}
	// Unlike the human's own message, it is quoted as data, and waits at a cap.
	id, err := a.Accept(ctx, inbox.Message{Message: tick.Message{ID: inbox.NewID(), Trigger: tick.ByAgent, At: at}, Text: in.Text})
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("The reminder %s is set for %s.", id, at.Format("Mon 2 Jan 15:04 MST"))
	if state := daemon.AskInbox(ctx, a.Home, unit.Heartbeat); state != daemon.Running {
		text += " " + messages.Unserved(state, "it leaves")
	}
	return text, nil
}

package briefing

import (
	"fmt"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// reminder returns what a compaction may have taken from the agent. Each text says
// where its source is before it quotes it, so it can be cut short.
func reminder(a *agent.Agent) (baton, prompt string) {
	r, w := Room(a), a.Writer()
	letter, err := r.LastBaton()
	baton = w.AfterCompaction(r.Path(room.Baton), room.Quote(letter), err)

	lease, err := a.Store.Lease()
	var saved agent.SavedPrompt
	if err == nil {
		saved, err = a.Prompt(lease)
	}
	if err != nil {
		return baton, "Your heartbeat prompt could not be read: " + fault.Sentence(err)
	}
	return baton, w.PromptAgain(saved.Text)
}

// reminderWithin returns the reminder for a harness that takes it in one reply,
// beside other text. The prompt gives way first, since the next beat brings it.
func reminderWithin(a *agent.Agent, limit int, other string) string {
	text := paragraphs(reminder(a))
	if limit == 0 {
		return text
	}
	return room.Clip(text, limit-reserve-room.Length(other))
}

// CompactionPart returns one of the further replies to a compaction, counted from 1, or "".
// The calls run side by side, so each works out all the parts from the files
// and writes nothing.
func CompactionPart(a *agent.Agent, part int) string {
	const label = len("[After the compaction, part 10 of 10]\n")
	traits := a.Harness.Traits()
	if part < 1 || part > traits.CompactionParts {
		return ""
	}
	space := traits.ContextLimit - label
	baton, prompt := reminder(a)
	pieces := room.Split(baton, space)
	pieces = append(keep(pieces, traits.CompactionParts/2, space), room.Split(prompt, space)...)
	if pieces = keep(pieces, traits.CompactionParts, space); part > len(pieces) {
		return ""
	}
	return fmt.Sprintf("[After the compaction, part %d of %d]\n%s", part, len(pieces), pieces[part-1])
}

// keep returns the first n pieces, and marks the cut if there were more.
func keep(pieces []string, n, space int) []string {
	const mark = "\n[The rest was cut.]"
	if len(pieces) > n {
		pieces = pieces[:n]
		pieces[n-1] = room.Clip(pieces[n-1], space-len(mark)) + mark
	}
	return pieces
}

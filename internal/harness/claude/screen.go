package claude

import (
	"context"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// tmuxRoute returns the tmux route. A screen counts as idle only if the status
// file agrees, since the input box looks much the same during a turn.
func tmuxRoute(ctx context.Context, owner tick.Owner) wake.Tmux {
	return pane.Route(owner, func(screen wake.Screen) wake.Reading {
		r := readScreen(screen)
		switch s, err := reachable(context.WithoutCancel(ctx), owner); {
		case err != nil:
			return wake.Reading{}
		case s.State == "waiting":
			r.Phase = wake.InDialog
		case s.State == "busy":
			r.Phase = wake.InTurn
		case s.State != "idle" && s.State != "shell":
			return wake.Reading{}
		}
		return r
	})
}

// checkPane is [wake.Tmux.Check], with the real cause of a draft that is a message of
// ours: Claude Code puts a typed prompt back into the box when a hook refuses it.
func checkPane(ctx context.Context, site harness.Site, owner tick.Owner, route wake.Tmux) tick.Presence {
	var last wake.Reading
	read := route.Screen
	route.Screen = func(screen wake.Screen) wake.Reading {
		last = read(screen)
		return last
	}
	p := route.Check(ctx)
	if last.Phase == wake.AtPrompt && (last.Folded || isStamped(last.Input)) {
		if r, found := lastRefusal(owner); found {
			return harness.Presence(tick.Obstructed, tick.Unanswered, "%s; then clear the input box, where the message has been put back", r.explain(site, owner))
		}
	}
	return p
}

// readScreen is a [wake.ScreenReader]. The input box lies between two rules, and
// has the keyboard while the terminal's cursor is inside it.
func readScreen(screen wake.Screen) wake.Reading {
	lines, y := screen.Lines, screen.Cursor.Y
	// The list of agents has a box too, in which Enter starts another session.
	if y < 0 || y >= len(lines) || strings.HasSuffix(screen.Title, "claude agents") {
		return wake.Reading{}
	}
	top := y
	for top >= 0 && !isRule(lines[top]) {
		top--
	}
	bottom := y + slices.IndexFunc(lines[y:], isRule)
	below := strings.ToLower(wake.Screen{Lines: lines[max(y, bottom):]}.String())
	if strings.Contains(below, "esc to cancel") {
		return wake.Reading{Phase: wake.InDialog}
	}
	if top < 0 || bottom <= y {
		return wake.Reading{}
	}

	box := lines[top+1 : bottom]
	r := wake.Reading{Phase: wake.AtPrompt, Input: strings.TrimSpace(wake.Screen{Lines: box}.String())}
	switch first := box[0].String(); {
	case strings.HasPrefix(first, "!"): // shell mode is a draft, even with no command yet
	case !strings.HasPrefix(first, "❯"):
		return wake.Reading{}
	case y == top+1 && screen.Cursor.X == len("> ") && isSuggestion(box):
		r.Input = ""
	default:
		r.Input = strings.TrimSpace(strings.TrimPrefix(r.Input, "❯"))
		r.Folded = pane.IsPlaceholder(r.Input, "[Pasted text #")
	}
	if strings.Contains(below, "esc to interrupt") {
		r.Phase = wake.InTurn
	}
	return r
}

func isRule(line wake.Line) bool { return strings.HasPrefix(line.String(), "───") }

// isSuggestion reports whether a box holds only the dim text of a suggestion. Its
// first letter is under the cursor, and so is inverse and not dim.
func isSuggestion(box []wake.Line) bool {
	var dim bool
	for _, span := range slices.Concat(box...) {
		switch text := strings.TrimSpace(span.Text); {
		case text == "" || text == "❯" || span.Inverse:
		case span.Dim:
			dim = true
		default:
			return false
		}
	}
	return dim
}

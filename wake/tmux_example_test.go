package wake_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// This route serves a program that shows "Ready" in its title and has a
// one-line input box, marked with ">", in which suggestions are dim.
func ExampleTmux() {
	read := func(screen wake.Screen) wake.Reading {
		line := screen.Lines[screen.Cursor.Y]
		if screen.Title != "Ready" || !strings.HasPrefix(line.String(), ">") {
			return wake.Reading{}
		}
		var typed strings.Builder
		for _, span := range line {
			if !span.Dim {
				typed.WriteString(span.Text)
			}
		}
		return wake.Reading{Phase: wake.AtPrompt, Input: strings.TrimSpace(strings.TrimPrefix(typed.String(), ">"))}
	}
	for _, capture := range []string{"> \x1b[2mAsk anything\x1b[0m", "> half a thought"} {
		fmt.Printf("the box holds %q\n", read(wake.Screen{Title: "Ready", Lines: wake.ParseLines(capture)}).Input)
	}

	// A hook inside the conversation learns these from $TMUX and $TMUX_PANE.
	// Outside tmux they are empty, and the route sends nothing.
	var socket, pane string
	route := wake.Tmux{Socket: socket, Pane: pane, Owner: tick.Session{ID: "de5b56e9", PID: 4121}, Screen: read}
	fmt.Println(route.Send(context.Background(), wake.Message{Text: "Hello"}))

	// Output:
	// the box holds ""
	// the box holds "half a thought"
	// the conversation is not in tmux; resume it in a tmux pane
}

package search

import (
	"fmt"
	"strings"

	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

// String gives the result to an agent or a terminal. Each line of a note is quoted, with its number.
func (r Result) String() string {
	var text strings.Builder
	if len(r.Hits) > 0 {
		text.WriteString("[From your notes. " + room.QuotesAreData + "]\n\n")
	}
	for _, hit := range r.Hits {
		fmt.Fprintf(&text, "%s:%d-%d #%s\n", plain.Line(hit.File), hit.From, hit.To, hit.Hash)
		if hit.Superseded != "" {
			text.WriteString("No longer true:\n" + room.Quote(hit.Superseded) + "\nAs it stands in the file:\n")
		}
		for i, line := range strings.Split(hit.Text, "\n") {
			if strings.TrimSpace(line) != "" {
				fmt.Fprintf(&text, "> %d: %s\n", hit.From+i, plain.Line(line))
			}
		}
		text.WriteString("\n")
	}
	if len(r.Hits) == 0 {
		text.WriteString("Nothing was found. ")
	}
	fmt.Fprintf(&text, "This matched words only, not meanings, in %d files.", r.Files)
	if len(r.Skipped) > 0 {
		text.WriteString("\nNot searched: " + plain.Line(room.Several(r.Skipped)) + ".")
	}
	return text.String()
}

package desktop

import (
	"slices"
	"testing"
)

func TestTextIsNeverScriptOptionOrMarkup(t *testing.T) {
	note := Note{Title: "-e quit", Body: `" & <b>c:\new`, Urgent: true}
	for system, want := range map[string][]string{
		"darwin": {"end run", "--", note.Title, note.Body},
		"linux":  {"--urgency=critical", "--", note.Title, `" &amp; &lt;b&gt;c:\\new`},
	} {
		if argv := note.argv(system); !slices.Equal(argv[len(argv)-len(want):], want) {
			t.Errorf("%s: %q", system, argv)
		}
	}
}

package main

import (
	"strings"
	"testing"
)

const addHelp = `Add one.

.profile is left alone, as is C:\new.

Usage:
  tool add NAME [flags]

Examples:
  tool add 'x'

Flags:
      --every time   the cadence (default 30m)
  -h, --help         help for add
  -w, --watch        keep going

Use "tool add [command] --help" for more.
`

func TestHelpBecomesRoffAndStaysText(t *testing.T) {
	got := render([]command{parse("tool", "Do it.\n\nAt length.\n"), parse("tool add", addHelp)}, nil)
	const want = `.SS tool add NAME
Add one.
.PP
\&.profile is left alone, as is C:\enew.
.TP
\fB\-\-every time\fR
the cadence (default 30m)
.TP
\fB\-w, \-\-watch\fR
keep going
.PP
.EX
  tool add \(aqx\(aq
.EE
.SH EXIT STATUS`
	if !strings.Contains(got, want) || !strings.Contains(got, ".SH NAME\ntool \\- Do it\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestCommandsAreFoundInEveryGroup(t *testing.T) {
	c := parse("tool", "Do this:\n  that\n\nUsage:\n  tool\n\nStart here:\n  add   Add\n\nOthers:\n  run   Run\n\nFlags:\n  -h   help\n")
	if got := strings.Join(c.below, " "); got != "add run" {
		t.Errorf("got %q", got)
	}
}

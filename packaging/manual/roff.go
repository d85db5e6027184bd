package main

import (
	"fmt"
	"regexp"
	"strings"
)

const closing = `.SH EXIT STATUS
.TP
0
Done, or healthy.
.TP
1
It did not work, or something needs attention.
.TP
2
Bad usage or settings.
.SH FILES
The home folder is the one named by \fB\-\-home\fR, else \fB$HEARTBEAT_HOME\fR, else \fI\(ti/.heartbeat\fR.
.TP
.I config.toml
Settings for the whole machine.
.TP
.I agents/NAME.toml
The settings of one agent.
.TP
.I state/NAME/
Its lease, last tick, prompts and journal.
`

// render returns one man page for a program, which is the first command.
func render(commands []command, seeAlso []string) string {
	var p page
	program := commands[0]
	summary, description, _ := strings.Cut(program.description, "\n\n")
	p.add(`.TH %s 1 "" heartbeat "User Commands"`, escape(strings.ToUpper(program.name)))
	p.add(".nh\n.ad l") // a hyphenated command cannot be copied
	p.add(".SH NAME\n%s \\- %s", escape(program.name), escape(strings.TrimSuffix(summary, ".")))
	p.add(".SH SYNOPSIS\n.B %s\n.I command\n.RI [ flags ]", escape(program.name))
	p.add(".SH DESCRIPTION")
	p.prose(description)
	p.examples(program.sections["Examples"])
	p.add(".SH OPTIONS")
	p.flags(program.sections["Flags"])
	p.add(".SH COMMANDS")
	for _, c := range commands[1:] {
		usage, _, _ := strings.Cut(strings.TrimSpace(c.sections["Usage"]), "\n")
		p.add(".SS %s", escape(strings.TrimSuffix(usage, " [flags]")))
		p.prose(c.description)
		p.flags(c.sections["Flags"])
		p.examples(c.sections["Examples"])
	}
	p.WriteString(closing)
	p.add(".SH SEE ALSO")
	for _, name := range seeAlso {
		p.add(".BR %s (1)", escape(name))
	}
	return p.String()
}

type page struct{ strings.Builder }

func (p *page) add(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *page) prose(text string) { p.add("%s", strings.ReplaceAll(escape(text), "\n\n", "\n.PP\n")) }

func (p *page) examples(text string) {
	if text != "" {
		p.add(".PP\n.EX\n%s\n.EE", escape(text))
	}
}

func (p *page) flags(list string) {
	for _, flag := range row.FindAllStringSubmatch(list, -1) {
		if flag[1] != "-h, --help" {
			p.add(".TP\n\\fB%s\\fR\n%s", escape(flag[1]), escape(flag[2]))
		}
	}
}

var (
	// glyphs are the characters that roff would obey, or set as look-alikes.
	glyphs  = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`)
	request = regexp.MustCompile(`(?m)^\.`)
)

func escape(text string) string { return request.ReplaceAllLiteralString(glyphs.Replace(text), `\&.`) }

package cmd

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// helpList returns the first group of each match of pattern, under one heading of a help text.
func helpList(help, heading, pattern string) (found []string) {
	_, section, _ := strings.Cut(help, "\n"+heading+":\n")
	section, _, _ = strings.Cut(section, "\n\n")
	for _, match := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(section, -1) {
		found = append(found, match[1])
	}
	return found
}

// A group is a list of commands in a help text.
type group struct {
	title    string
	commands []string
}

// groups returns those lists, in order. A command with no groups has one, "Available Commands".
func groups(help string) (found []group) {
	_, help, _ = strings.Cut(help, "Usage:\n")
	for _, match := range regexp.MustCompile(`(?m)^(\S.*):$`).FindAllStringSubmatch(help, -1) {
		if title := match[1]; !slices.Contains([]string{"Aliases", "Examples", "Flags", "Global Flags"}, title) {
			found = append(found, group{title, helpList(help, title, `^  (\S+)`)})
		}
	}
	return found
}

func TestEveryCommandIsInAGroupAndANewcomersComeFirst(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	for program, first := range map[string][]string{
		"heartbeat": {"add", "status", "send", "pause", "resume"},
		"watchdog":  {"install", "test-wake", "status", "doctor", "log"},
	} {
		found := groups(box.Must(program, "--help"))
		if len(found) == 0 || !slices.Equal(found[0].commands, first) {
			t.Errorf("%s: the groups are %v, and should start with %v", program, found, first)
		}
		for _, g := range found {
			if g.title == "Additional Commands" || g.title == "Available Commands" { // cobra's titles for the rest
				t.Errorf("%s: %v are in no group", program, g.commands)
			}
		}
	}
}

func readDocs(t *testing.T, name string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join("../docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// entry returns what docs/commands.md says under the heading of a command. A
// group of commands may have one heading, which links to their own page.
func entry(t *testing.T, words []string) string {
	t.Helper()
	name, group := strings.Join(words, " "), strings.Join(words[:2], " ")
	for _, section := range strings.Split(readDocs(t, "commands.md"), "\n### ")[1:] {
		heading, _, _ := strings.Cut(section, "\n")
		if strings.Contains(heading, "`"+name+" ") || strings.Contains(heading, "`"+name+"`") {
			return section
		}
		if link := regexp.MustCompile(`\(([\w-]+\.md)`).FindStringSubmatch(section); len(words) > 2 && link != nil && heading == "`"+group+"`" {
			if page := readDocs(t, link[1]); regexp.MustCompile("(`|" + group + " )" + words[2] + `\b`).MatchString(page) {
				return page
			}
		}
	}
	return ""
}

func TestEveryCommandHasAnExampleAndAnEntry(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	var visit func(words ...string)
	visit = func(words ...string) {
		name := strings.Join(words, " ")
		help := box.Must(words[0], slices.Concat(words[1:], []string{"--help"})...)
		if helpList(help, "Examples", `(`+name+`)\b`) == nil {
			t.Errorf("the help of `%s` has no example of it", name)
		}
		var commands []string
		for _, g := range groups(help) {
			commands = append(commands, g.commands...)
		}
		for _, command := range commands {
			if command != "help" && command != "completion" { // cobra's own
				visit(slices.Concat(words, []string{command})...)
			}
		}
		if commands != nil {
			return
		}
		text := entry(t, words)
		if text == "" {
			t.Errorf("docs/commands.md has no heading for `%s`", name)
			return
		}
		for _, flag := range helpList(help, "Flags", `^ +(?:-\w, )?(--\S+)`) {
			if flag != "--help" && !strings.Contains(text, flag) {
				t.Errorf("docs/commands.md does not describe `%s %s`", name, flag)
			}
		}
	}
	for _, program := range programs {
		visit(program)
	}
}

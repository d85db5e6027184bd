package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A command is what one --help says.
type command struct {
	name        string // with the program, and any commands above it
	description string
	sections    map[string]string // by heading
	below       []string          // the commands that it lists, in any group
}

var (
	heading = regexp.MustCompile(`(?m)^(\S.*):\n`)
	// fixed are the headings that are not the title of a group of commands.
	fixed = []string{"Usage", "Aliases", "Examples", "Flags", "Global Flags"}
	// row is a line of a list of commands or flags: the term, and its meaning.
	row = regexp.MustCompile(`(?m)^ +(\S+(?: \S+)*) +(.*)$`)
)

// readHelp returns the command that words name, and then all those below it.
func readHelp(program string, words ...string) ([]command, error) {
	help, err := output(program, slices.Concat(words, []string{"--help"})...)
	if err != nil {
		return nil, err
	}
	c := parse(strings.Join(slices.Concat([]string{filepath.Base(program)}, words), " "), string(help))
	if c.sections["Usage"] == "" {
		return nil, fmt.Errorf("the help of %s has no usage", c.name)
	}
	all := []command{c}
	for _, word := range c.below {
		if word == "help" || word == "completion" { // cobra's own
			continue
		}
		below, err := readHelp(program, slices.Concat(words, []string{word})...)
		if err != nil {
			return nil, err
		}
		all = append(all, below...)
	}
	return all, nil
}

func parse(name, help string) command {
	description, rest, _ := strings.Cut(help, "\nUsage:\n")
	rest, _, _ = strings.Cut("Usage:\n"+rest, "\n\nUse \"")
	c := command{name: name, description: strings.TrimSpace(description), sections: map[string]string{}}
	bodies := heading.Split(rest, -1)
	for i, match := range heading.FindAllStringSubmatch(rest, -1) {
		title, body := match[1], strings.TrimRight(bodies[i+1], "\n")
		if slices.Contains(fixed, title) {
			c.sections[title] = body
			continue
		}
		for line := range strings.Lines(body) {
			c.below = append(c.below, strings.Fields(line)[0])
		}
	}
	return c
}

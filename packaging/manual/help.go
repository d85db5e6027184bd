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
}

var (
	heading = regexp.MustCompile(`(?m)^(Usage|Aliases|Examples|Available Commands|Flags|Global Flags):\n`)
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
	for line := range strings.Lines(c.sections["Available Commands"]) {
		word := strings.Fields(line)[0]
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
	bodies := heading.Split(help, -1)
	c := command{name, strings.TrimSpace(bodies[0]), map[string]string{}}
	for i, match := range heading.FindAllStringSubmatch(help, -1) {
		body, _, _ := strings.Cut(bodies[i+1], "\n\nUse \"")
		c.sections[match[1]] = strings.TrimRight(body, "\n")
	}
	return c
}

package room

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// A harness loads only the start of an index, and says nothing of the rest.
// The warning comes at nine tenths of either limit.
const (
	indexLines = 200
	indexBytes = 24_000
)

// indexWindow is how much of an index is read.
const indexWindow = 256 << 10

// noteTypes are those that the notes of an index may have.
var noteTypes = []string{"user", "feedback", "project", "reference"}

// index returns the section that holds the room's memory index, unless the agent has that.
func (r Room) index(loaded bool) Section {
	if loaded || !r.HasIndex() {
		return Section{}
	}
	s := r.FileSection(r.root.pathOf(indexName), false)
	s.Title, s.Text = "Memory index", body(s.Text)
	return s
}

// HasIndex reports whether there is a memory index at the top of the room.
func (r Room) HasIndex() bool { return len(r.root.find(indexName)) > 0 }

// checkIndex returns what is wrong with a memory index, to follow its name. Types has
// the type of each note that gives one.
func checkIndex(path string, types map[string]string) (problems []string) {
	head, err := textfile.Head(path, indexWindow)
	if err != nil {
		return []string{fmt.Sprintf("cannot be read: %s", fault.Sentence(cause(err)))}
	}
	if head.Warning != nil {
		problems = append(problems, legacyWarning)
	}
	const shorten = "and what is past that is not loaded; move detail into other files"
	if n := strings.Count(strings.TrimRight(head.Text, "\n"), "\n") + 1; head.Size >= indexBytes*9/10 {
		problems = append(problems, fmt.Sprintf("has %d kB, of %d kB at most, %s", head.Size/1000, indexBytes/1000, shorten))
	} else if n >= indexLines*9/10 {
		problems = append(problems, fmt.Sprintf("has %d lines, of %d at most, %s", n, indexLines, shorten))
	}

	count := func(format string, names []string) {
		if len(names) > 0 {
			problems = append(problems, fmt.Sprintf(format, len(names), Clip(strings.Join(names, ", "), 200)))
		}
	}
	folder := filepath.Dir(path)
	count("has broken links (%d): %s; fix or remove them", slices.DeleteFunc(links(head.Text), func(target string) bool { return follow(folder, target) != "" }))

	// The rest holds only for an index of typed notes. Others keep their memory in this very file.
	notes := slices.DeleteFunc(slices.Sorted(maps.Keys(types)), func(note string) bool { return filepath.Dir(note) != folder })
	if len(notes) == 0 {
		return problems
	}
	var orphans, strange []string
	listed := pointedTo(path, head.Text)
	for _, note := range notes {
		if !slices.Contains(listed, note) {
			orphans = append(orphans, filepath.Base(note))
		}
		if !slices.Contains(noteTypes, types[note]) {
			strange = append(strange, fmt.Sprintf("%s has %.40q", filepath.Base(note), types[note]))
		}
	}
	count("leaves out notes beside it (%d): %s; add a line for each orphan", orphans)
	count("has notes of an unknown type (%d): %s; use "+strings.Join(noteTypes, ", "), strange)
	count("has lines of prose with no pointer (%d): %s; move that text into a note", proseLines(head.Text))
	return problems
}

// proseLines returns the numbers of the lines in an index that are neither heading nor pointer.
func proseLines(index string) (numbers []string) {
	text := body(index)
	n := strings.Count(index[:strings.LastIndex(index, text)], "\n")
	for line := range strings.Lines(text) {
		n++
		mayPoint := strings.Contains(line, "](") || strings.Contains(line, "[[") || strings.Contains(line, ".md`")
		if !mayPoint && isProse(line) {
			numbers = append(numbers, "line "+strconv.Itoa(n))
		}
	}
	return numbers
}

func isProse(line string) bool {
	return indent(line) == 0 && strings.ContainsFunc(line, unicode.IsLetter) && !strings.ContainsAny(line[:1], "#<|>")
}

// pointedTo returns the files that exist, of those to which an index points.
func pointedTo(index, text string) (paths []string) {
	for _, target := range links(text) {
		if path := follow(filepath.Dir(index), target); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// links returns the files that Markdown links, [[wiki links]] and `names.md` point to.
func links(markdown string) (targets []string) {
	source, seen := []byte(markdown), map[string]bool{"": true}
	const beforeLinks = 199 // goldmark's own link parser has priority 200
	document := parser.New(parser.WithInlineParsers(util.Prioritized[parser.InlineParser](wikiLinks{}, beforeLinks))).Parse(source)
	_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) { // it fails only if this function does
		var target string
		switch node := node.(type) {
		case *ast.Link:
			target = node.Destination.Value(source)
		case *ast.Image:
			target = node.Destination.Value(source)
		case *ast.CodeSpan:
			if code := node.Value.Value(source); isMarkdown(code) && !strings.ContainsAny(code, " *<[") {
				target = code
			}
		}
		target, _, _ = strings.Cut(target, "#")
		if target = strings.TrimSpace(target); !seen[target] && !strings.Contains(target, ":") {
			seen[target], targets = true, append(targets, target)
		}
		return ast.WalkContinue, nil
	})
	return targets
}

// wikiLinks makes goldmark read [[target]] and [[target|label]] as links.
type wikiLinks struct{}

func (wikiLinks) Trigger() []byte { return []byte("![") }

func (wikiLinks) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	rest, opened := bytes.CutPrefix(bytes.TrimPrefix(line, []byte("!")), []byte("[["))
	if !opened {
		return nil
	}
	link, rest, closed := bytes.Cut(rest, []byte("]]"))
	if !closed {
		return nil
	}
	block.Advance(len(line) - len(rest))
	target, _, _ := strings.Cut(string(link), "|")
	return ast.NewLink(text.NewSingleLineValueFromString(target, text.IdentityDecoder))
}

// follow returns the file that target names as written, with ".md" added, or with
// its %-escapes decoded. It returns "" if there is none.
func follow(folder, target string) string {
	if rest, ok := strings.CutPrefix(target, "~/"); ok {
		folder, _ = os.UserHomeDir()
		target = rest
	} else if filepath.IsAbs(target) {
		folder = ""
	}
	unescaped, _ := url.PathUnescape(target)
	for _, name := range []string{target, target + ".md", unescaped} {
		path := filepath.Join(folder, name)
		if _, err := os.Stat(path); name != "" && !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}

package room

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// checkIndex returns what is wrong with a memory index, to follow its name.
func checkIndex(path string) (problems []string) {
	const window = 256 << 10
	head, err := textfile.Head(path, window)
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

	broken := slices.DeleteFunc(links(head.Text), func(target string) bool { return linkExists(filepath.Dir(path), target) })
	if len(broken) > 0 {
		problems = append(problems, fmt.Sprintf("has broken links (%d): %s; fix or remove them", len(broken), Clip(strings.Join(broken, ", "), 200)))
	}
	return problems
}

// links returns the files that Markdown links and [[wiki links]] name, outside code.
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

// linkExists reports whether target names a file as written, with ".md" added,
// or with its %-escapes decoded.
func linkExists(folder, target string) bool {
	if rest, ok := strings.CutPrefix(target, "~/"); ok {
		folder, _ = os.UserHomeDir()
		target = rest
	} else if filepath.IsAbs(target) {
		folder = ""
	}
	unescaped, _ := url.PathUnescape(target)
	return slices.ContainsFunc([]string{target, target + ".md", unescaped}, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return name != "" && !errors.Is(err, fs.ErrNotExist)
	})
}

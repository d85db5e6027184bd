package room

import (
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// Entries are packed into passages of at least minPassage bytes, which finds more
// than single paragraphs do. Past maxPassage, even a line is cut.
const minPassage, maxPassage = 600, 2400

// A Passage is a few entries of a note, of which all or none are superseded.
type Passage struct {
	// From and To are its first and last line, counted from 1.
	From, To int
	Text     string
	// Superseded says what has replaced it, or is "".
	Superseded string
}

// ReadNote returns the text of a file that [Room.Files] has yielded. A JSON page keeps
// its lines, and its strings lose their escapes.
func ReadNote(path string) (string, error) {
	file, err := textfile.Read(path, MaxFile)
	if !isJSON(path) {
		return file.Text, cause(err)
	}
	return regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`).ReplaceAllStringFunc(file.Text, func(quoted string) string {
		return `"` + jsonText(hujson.Literal(quoted)) + `"`
	}), cause(err)
}

// Passages yields all of a note. One that holds only a title has none.
func Passages(note string) iter.Seq[Passage] {
	return func(yield func(Passage) bool) {
		if len(note) <= minPassage && body(note) == "" && !strings.HasPrefix(note, "---") {
			return
		}
		var (
			marks          = replacements(note)
			current        Passage
			start, end, at int // of current's text, and of the piece
			previous       string
			number         = 1
		)
		flush := func() bool {
			current.Text = note[start:end]
			return current.From == 0 || yield(current)
		}
		for piece := range pieces(note) {
			if !isEmpty(piece) {
				superseded, size := marks.at(at), end-start
				begins := func() bool { return isEmpty(previous) || isBullet(piece) || headingLevel(piece) > 0 }
				if current.From == 0 || superseded != current.Superseded || size+len(piece) > maxPassage || size >= minPassage && begins() {
					if !flush() {
						return
					}
					current, start = Passage{From: number, Superseded: superseded}, at
				}
				current.To, end = number, at+len(strings.TrimSuffix(piece, "\n"))
			}
			if at, previous = at+len(piece), piece; strings.HasSuffix(piece, "\n") {
				number++
			}
		}
		flush()
	}
}

// pieces yields the lines of text, and a very long one in parts that end with a word.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			for line != "" {
				n := len(line)
				if n > maxPassage {
					for n = maxPassage; n > minPassage && !utf8.RuneStart(line[n]); {
						n--
					}
					if space := strings.LastIndexByte(line[:n], ' '); space > minPassage {
						n = space + 1
					}
				}
				if !yield(line[:n]) {
					return
				}
				line = line[n:]
			}
		}
	}
}

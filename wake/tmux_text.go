package wake

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/heartbeat/heartbeat/tick"
)

// inert rewrites text so that an input box takes all of it for plain words. A
// stamp that ends the first line still does.
func inert(text string) string {
	text = strings.Map(printable, strings.ReplaceAll(text, "\r\n", "\n"))
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	// "@name" would attach a file.
	text = strings.ReplaceAll(strings.ReplaceAll(text, `\@`, "@"), "@", `\@`)
	// A sign in first place may be a command or a mode, as "/" and "!" are.
	if first, _ := utf8.DecodeRuneInString(text); !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		text = "Note: " + text
	}
	// Next to such a word, Enter would add a line or accept a completion.
	if last := text[strings.LastIndexAny(text, " \t\n")+1:]; strings.ContainsAny(last, `\/:`) {
		text += " ."
	}
	return text
}

// printable replaces a control character with its picture, so that no escape
// sequence survives, least of all the one that ends a paste.
func printable(r rune) rune {
	switch {
	case r == '\n' || r == '\t' || !unicode.IsControl(r):
		return r
	case r < ' ':
		return '␀' + r
	}
	return utf8.RuneError
}

// essence is the part of a text that every screen keeps. Wrapping changes the
// spaces, and terminals disagree about symbols such as emoji.
func essence(text string) string {
	return strings.Map(func(r rune) rune {
		if r > ' ' && r <= '~' || unicode.IsLetter(r) {
			return r
		}
		return -1
	}, text)
}

// minTail is more of a message's end than a person would type by chance.
const minTail = 64

// shows reports whether a box that was empty before text was pasted now holds
// it: whole, folded, or scrolled to its end.
func (r Reading) shows(text string) bool {
	whole, shown := essence(text), essence(r.Input)
	return r.Input != "" && (r.Folded || shown == whole || len(shown) >= minTail && strings.HasSuffix(whole, shown))
}

// A note records a paste that is not yet submitted, so that whoever comes next
// can tell it from a draft. It is two digests: of the message's first line,
// which holds the stamp, and of how the box looks with the message in it.
type note string

func newNote(owner tick.Session, text, shown string) note {
	return note(messageDigest(text) + "-" + boxDigest(owner, shown))
}

func (n note) isFor(text string) bool { return strings.HasPrefix(string(n), messageDigest(text)) }

func (n note) describes(owner tick.Session, shown string) bool {
	return strings.HasSuffix(string(n), boxDigest(owner, shown))
}

func messageDigest(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return digest(line)
}

// boxDigest covers the process, since each one numbers its pastes afresh.
func boxDigest(owner tick.Session, shown string) string {
	return digest(fmt.Sprintln(owner.PID, owner.Started, essence(shown)))
}

func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

package wake

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/heartbeat/heartbeat/tick"
)

// sanitize rewrites text so that an input box treats none of it as a command, a
// mode or a key. A stamp at the end of the first line stays there.
func sanitize(text string) string {
	text = strings.Map(printable, strings.ReplaceAll(text, "\r\n", "\n"))
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	// "@name" would attach a file.
	text = strings.ReplaceAll(strings.ReplaceAll(text, `\@`, "@"), "@", `\@`)
	// A leading symbol may start a command or a mode, as "/" and "!" do.
	if first, _ := utf8.DecodeRuneInString(text); !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		text = "Note: " + text
	}
	// After a word with one of these, Enter would add a line or accept a completion.
	if last := text[strings.LastIndexAny(text, " \t\n")+1:]; strings.ContainsAny(last, `\/:`) {
		text += " ."
	}
	return text
}

// printable replaces a control character with its Unicode picture. That removes
// every escape sequence, including the one that ends a bracketed paste.
func printable(r rune) rune {
	switch {
	case r == '\n' || r == '\t' || !unicode.IsControl(r):
		return r
	case r < ' ':
		return '␀' + r
	}
	return utf8.RuneError
}

// normalize reduces text to the characters that every screen shows unchanged.
// Wrapping changes the spaces, and terminals disagree about symbols such as emoji.
func normalize(text string) string {
	return strings.Map(func(r rune) rune {
		if r > ' ' && r <= '~' || unicode.IsLetter(r) {
			return r
		}
		return -1
	}, text)
}

// minTail is how much of a message's end must show. A person would not type that
// much of it by chance.
const minTail = 64

// shows reports whether a box that was empty before text was pasted now holds
// it: whole, as a placeholder, or scrolled to its end.
func (r Reading) shows(text string) bool {
	whole, shown := normalize(text), normalize(r.Input)
	return r.Input != "" && (r.Folded || shown == whole || len(shown) >= minTail && strings.HasSuffix(whole, shown))
}

// A pasteRecord identifies a paste that is not yet submitted, so that the next
// writer can tell it from a draft. It holds two digests: of the message's first
// line, which has the stamp, and of the box with the message in it.
type pasteRecord string

func newPasteRecord(owner tick.Session, text, shown string) pasteRecord {
	return pasteRecord(messageDigest(text) + "-" + boxDigest(owner, shown))
}

func (r pasteRecord) isFor(text string) bool {
	return strings.HasPrefix(string(r), messageDigest(text))
}

func (r pasteRecord) describes(owner tick.Session, shown string) bool {
	return strings.HasSuffix(string(r), boxDigest(owner, shown))
}

func messageDigest(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return digest(line)
}

// boxDigest includes the process, since each one numbers its placeholders from 1.
func boxDigest(owner tick.Session, shown string) string {
	return digest(fmt.Sprintln(owner.PID, owner.Started, normalize(shown)))
}

func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

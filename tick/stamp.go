package tick

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// A Kind says what a message is for.
type Kind string

// Only a Beat can become a tick. The others earn a receipt.
const (
	Beat Kind = "beat"
	Wake Kind = "wake"
	Test Kind = "test"
	Job  Kind = "job" // a run of a job, or a message
)

// word is how the kind is written in a stamp.
func (k Kind) word() string {
	if k == Beat {
		return "heartbeat"
	}
	return string(k)
}

// A Generation numbers one arming of a heartbeat. It starts at 1 and only rises.
type Generation uint64

// A Stamp marks a message as ours:
//
//	[heartbeat brian amber-owl gen=7 n=42 key=3f9a1c2b7d40]
type Stamp struct {
	Kind       Kind
	Agent      string
	Prompt     string // or the name of a job, or the ID of a message
	Generation Generation
	// N numbers the message. It is 0, and not written, in a beat from the
	// agent's own timer, whose text is the same each time.
	N   uint64
	Key string
}

func (s Stamp) String() string { return "[" + s.signed() + " key=" + s.Key + "]" }

// signed is the part of the stamp that the key covers.
func (s Stamp) signed() string {
	text := fmt.Sprintf("%s %s %s gen=%d", s.Kind.word(), s.Agent, s.Prompt, s.Generation)
	if s.N > 0 {
		text += fmt.Sprintf(" n=%d", s.N)
	}
	return text
}

// FindStamp returns the stamp that ends the first line of message. A stamp
// anywhere else, or on a line quoted with ">", is talk about a message and not
// the message itself.
func FindStamp(message string) (Stamp, bool) {
	line, _, _ := strings.Cut(strings.TrimLeft(message, "\ufeff \t\r\n"), "\n")
	line = strings.TrimSpace(line)
	open := strings.LastIndexByte(line, '[')
	if open < 0 || strings.HasPrefix(line, ">") {
		return Stamp{}, false
	}
	return parseStamp(line[open:])
}

func parseStamp(text string) (Stamp, bool) {
	fields := strings.SplitN(strings.Trim(text, "[]"), " ", 6)
	if len(fields) < 5 {
		return Stamp{}, false
	}
	s := Stamp{Agent: fields[1], Prompt: fields[2]}
	for _, kind := range []Kind{Beat, Wake, Test, Job} {
		if fields[0] == kind.word() {
			s.Kind = kind
		}
	}
	s.Generation = Generation(number(fields[3], "gen="))
	s.N = number(fields[4], "n=")
	s.Key = strings.TrimPrefix(fields[len(fields)-1], "key=")

	// A stamp has one spelling, so writing it back checks every field at once.
	if s.Kind == "" || s.String() != text {
		return Stamp{}, false
	}
	return s, true
}

// number reads a field such as "gen=7". It returns 0 for anything else.
func number(field, prefix string) uint64 {
	n, err := strconv.ParseUint(strings.TrimPrefix(field, prefix), 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// A Secret signs the stamps of one agent.
type Secret string

// NewSecret returns a random secret.
func NewSecret() Secret { return Secret(rand.Text()) }

// keyBytes is enough to rule out an accident, and short enough to read past.
const keyBytes = 6

// Sign returns s with its key set.
func (k Secret) Sign(s Stamp) Stamp {
	mac := hmac.New(sha256.New, []byte(k))
	mac.Write([]byte(s.signed()))
	s.Key = hex.EncodeToString(mac.Sum(nil)[:keyBytes])
	return s
}

// Signed reports whether s carries the key that k gives it.
func (k Secret) Signed(s Stamp) bool { return k != "" && k.Sign(s) == s }

// Package inbox keeps what is too large for [tick.Inbox]: the texts of the messages
// that wait, the log of results and replies, and what watched files last looked like.
//
// Whoever changes any of them holds the agent's lock. Readers need none.
package inbox

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// MaxText is the limit on a message, and on what is kept of a reply, in bytes.
const MaxText = 64 << 10

// Cut returns what is kept of a reply.
func Cut(reply string) string {
	const more = "\n[the rest was cut]"
	if len(reply) <= MaxText {
		return reply
	}
	return strings.ToValidUTF8(reply[:MaxText-len(more)], "") + more
}

// A Message is a [tick.Message] with its text. Its file says enough to queue it again.
type Message struct {
	tick.Message
	Text string `json:"text"`
}

// NewID returns an ID for a message.
func NewID() string {
	var random [4]byte
	rand.Read(random[:])
	return fmt.Sprintf("%s%x", config.MessagePrefix, random)
}

// KeyDigest returns what is kept of a sender's key, which may be long or secret.
func KeyDigest(key string) string {
	if key == "" {
		return ""
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(key)))
}

// Texts is the folder of the messages that have not ended.
type Texts struct{ Dir string }

func (t Texts) path(id string) string { return filepath.Join(t.Dir, id+".json") }

// Save returns once the message would outlast a power cut.
func (t Texts) Save(m Message) error {
	if err := files.MakeDir(t.Dir, 0o700); err != nil {
		return err
	}
	return files.Explain(tick.WriteFile(t.path(m.ID), m))
}

// Load reads one message.
func (t Texts) Load(id string) (m Message, err error) {
	return m, tick.ReadFile(t.path(id), &m)
}

// Remove deletes a message that has ended. What stays goes with the next [Texts.Clear].
func (t Texts) Remove(id string) { _ = os.Remove(t.path(id)) }

// Clear deletes what writers that were killed have left in a folder with no messages.
func (t Texts) Clear() {
	entries, _ := os.ReadDir(t.Dir) // what is left now goes next time
	for _, e := range entries {
		_ = os.Remove(filepath.Join(t.Dir, e.Name()))
	}
}

// All returns the messages that can be read.
func (t Texts) All() (all []Message) {
	entries, _ := os.ReadDir(t.Dir) // there is none before the first message
	for _, e := range entries {
		if m, err := t.Load(strings.TrimSuffix(e.Name(), ".json")); err == nil {
			all = append(all, m)
		}
	}
	return all
}

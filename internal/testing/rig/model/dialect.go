package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// A Dialect is the wire format of one provider.
type Dialect interface {
	// Decode fills in Side and Messages. It is given every request, even one
	// that is not for the model.
	Decode(r *Request) error
	// Answer writes a successful response.
	Answer(w http.ResponseWriter, r Request, reply Reply)
	// Fail writes an error response.
	Fail(w http.ResponseWriter, status int)
}

// A Role says where a message came from.
type Role string

// System covers whatever the harness says in its own name.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Message is one entry of a conversation, as text.
type Message struct {
	Role Role
	Text string
}

// A Request is one call that a harness made.
type Request struct {
	Method, Path string
	Body         []byte
	// Side marks a call that is no turn of the conversation, such as one for a
	// title or a token count. It is always answered, and no script applies.
	Side     bool
	Messages []Message
}

// Prompt returns what the user has said since the model last spoke. It is
// empty in a request that only brings a tool's result.
func (r Request) Prompt() string {
	var said []string
	for _, m := range r.Messages {
		switch m.Role {
		case Assistant:
			said = nil
		case User:
			said = append(said, m.Text)
		case System, Tool:
		}
	}
	return strings.Join(said, "\n")
}

// Text returns everything that the model is shown.
func (r Request) Text() string {
	var all strings.Builder
	for _, m := range r.Messages {
		all.WriteString(m.Text + "\n")
	}
	return all.String()
}

// A Reply is what the model says: a call if Call is set, and otherwise Text.
type Reply struct {
	N     int // differs for each reply, for making ids
	Text  string
	Call  *Call
	Usage Usage
}

// Empty reports whether the model says nothing at all.
func (r Reply) Empty() bool { return r.Text == "" && r.Call == nil }

// A Call asks the harness to run a tool.
type Call struct {
	Tool  string
	Input map[string]any
}

// Usage is the token count of one reply. Input does not include Cached.
type Usage struct{ Input, Cached, Output int }

// WriteEvent writes one server-sent event with no name.
func WriteEvent(w http.ResponseWriter, data any) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", JSON(data))
}

// WriteTypedEvent writes one server-sent event whose name is also its "type".
func WriteTypedEvent(w http.ResponseWriter, name string, event map[string]any) {
	event["type"] = name
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, JSON(event))
}

// WriteJSON writes a whole response.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, JSON(body))
}

// JSON encodes a literal. It panics on one that has no encoding.
func JSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

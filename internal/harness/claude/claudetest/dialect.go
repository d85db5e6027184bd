package claudetest

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// dialect is the Anthropic Messages API.
type dialect struct{}

// Dialect returns what Claude Code speaks, for a test that installs it by itself.
func Dialect() model.Dialect { return dialect{} }

const messagesPath = "/v1/messages"

type object = map[string]any

type request struct {
	Model    string            `json:"model"`
	System   content           `json:"system"`
	Tools    []json.RawMessage `json:"tools"`
	Stream   bool              `json:"stream"`
	Messages []struct {
		Role    model.Role `json:"role"`
		Content content    `json:"content"`
	} `json:"messages"`
}

type content = harness.Parts[block]

type block struct {
	Type    string               `json:"type"`
	Text    string               `json:"text"`
	Content harness.Parts[block] `json:"content"` // of a tool's result
}

// flatten returns one message for each block of text.
func flatten(c content, role model.Role) []model.Message {
	var messages []model.Message
	for _, b := range c {
		if b.Type == "tool_result" {
			messages = append(messages, flatten(b.Content, model.Tool)...)
		} else {
			messages = append(messages, model.Message{Role: role, Text: b.Text})
		}
	}
	return messages
}

func (dialect) Decode(r *model.Request) error {
	if r.Path != messagesPath {
		r.Side = true
		return nil
	}
	var body request
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Side = len(body.Tools) == 0
	r.Messages = flatten(body.System, model.System)
	for _, m := range body.Messages {
		r.Messages = append(r.Messages, flatten(m.Content, m.Role)...)
	}
	return nil
}

func (dialect) Answer(w http.ResponseWriter, r model.Request, reply model.Reply) {
	var body request
	if r.Path != messagesPath || json.Unmarshal(r.Body, &body) != nil {
		model.WriteJSON(w, http.StatusOK, object{"input_tokens": reply.Usage.Input})
		return
	}

	stop := "end_turn"
	whole := object{"type": "text", "text": reply.Text}
	start := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": reply.Text}
	if call := reply.Call; call != nil {
		id := fmt.Sprint("toolu_", reply.N)
		stop = "tool_use"
		whole = object{"type": "tool_use", "id": id, "name": call.Tool, "input": call.Input}
		start = object{"type": "tool_use", "id": id, "name": call.Tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": model.JSON(call.Input)}
	}
	usage := object{
		"input_tokens":                reply.Usage.Input,
		"cache_read_input_tokens":     reply.Usage.Cached,
		"cache_creation_input_tokens": 0,
		"output_tokens":               reply.Usage.Output,
	}
	message := object{
		"id": fmt.Sprint("msg_", reply.N), "type": "message", "role": "assistant",
		"model": body.Model, "content": []object{}, "usage": usage,
	}
	w.Header().Set("Request-Id", fmt.Sprint("req_", reply.N))
	if !body.Stream {
		if message["stop_reason"] = stop; !reply.Empty() {
			message["content"] = []object{whole}
		}
		model.WriteJSON(w, http.StatusOK, message)
		return
	}

	model.WriteTypedEvent(w, "message_start", object{"message": message})
	if !reply.Empty() {
		model.WriteTypedEvent(w, "content_block_start", object{"index": 0, "content_block": start})
		model.WriteTypedEvent(w, "content_block_delta", object{"index": 0, "delta": delta})
		model.WriteTypedEvent(w, "content_block_stop", object{"index": 0})
	}
	model.WriteTypedEvent(w, "message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	model.WriteTypedEvent(w, "message_stop", object{})
}

func (dialect) Fail(w http.ResponseWriter, status int) {
	const overloaded = 529
	kind := "api_error"
	switch status {
	case http.StatusBadRequest:
		kind = "invalid_request_error"
	case http.StatusUnauthorized:
		kind = "authentication_error"
	case http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case overloaded:
		kind = "overloaded_error"
	}
	model.WriteJSON(w, status, object{"type": "error", "error": object{"type": kind, "message": fmt.Sprint("mock ", status)}})
}

package opencodetest

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// dialect is the Chat Completions API, streamed.
type dialect struct{}

type object = map[string]any

func (dialect) Decode(r *model.Request) error {
	var body struct {
		Tools    []json.RawMessage `json:"tools"`
		Messages []struct {
			Role    model.Role                           `json:"role"`
			Content harness.Parts[struct{ Text string }] `json:"content"`
		} `json:"messages"`
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Side = len(body.Tools) == 0
	for _, m := range body.Messages {
		if len(m.Content) == 0 { // a bare call of a tool
			r.Messages = append(r.Messages, model.Message{Role: m.Role})
		}
		for _, part := range m.Content {
			r.Messages = append(r.Messages, model.Message{Role: m.Role, Text: part.Text})
		}
	}
	return nil
}

func (dialect) Answer(w http.ResponseWriter, _ model.Request, reply model.Reply) {
	delta, finish := object{"role": "assistant", "content": reply.Text}, "stop"
	if call := reply.Call; call != nil {
		function := object{"name": call.Tool, "arguments": model.JSON(call.Input)}
		delta = object{"role": "assistant", "tool_calls": []object{{"index": 0, "id": fmt.Sprint("call_", reply.N), "type": "function", "function": function}}}
		finish = "tool_calls"
	}
	id, u := fmt.Sprint("chatcmpl-", reply.N), reply.Usage
	model.WriteEvent(w, object{"id": id, "choices": []object{{"index": 0, "delta": delta}}})
	model.WriteEvent(w, object{
		"id": id, "choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}},
		"usage": object{"prompt_tokens": u.Input + u.Cached, "completion_tokens": u.Output, "prompt_tokens_details": object{"cached_tokens": u.Cached}},
	})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func (dialect) Fail(w http.ResponseWriter, status int) {
	w.Header().Set("Retry-After-Ms", "200")
	model.WriteJSON(w, status, object{"error": object{"message": fmt.Sprint("mock ", status, " ", http.StatusText(status))}})
}

// Dialect returns the Chat Completions API, for other programs that speak it.
func Dialect() model.Dialect { return dialect{} }

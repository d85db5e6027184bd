package codextest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// dialect is the OpenAI Responses API.
type dialect struct{}

type object = map[string]any

type request struct {
	Instructions string
	Text         struct{ Format any } // set where the reply must fit a schema, as a title does
	Input        []struct {
		Type    string
		Role    model.Role
		Content []struct{ Text string }
		Output  json.RawMessage
	}
}

func (dialect) Decode(r *model.Request) error {
	if !strings.HasSuffix(r.Path, "/responses") {
		r.Side = true
		return nil
	}
	var body request
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Side = body.Text.Format != nil
	say := func(role model.Role, text string) {
		r.Messages = append(r.Messages, model.Message{Role: role, Text: text})
	}
	say(model.System, body.Instructions)
	for _, item := range body.Input {
		switch item.Type {
		case "function_call":
			say(model.Assistant, "")
		case "function_call_output":
			say(model.Tool, string(item.Output))
		}
		if item.Role == "developer" {
			item.Role = model.System
		}
		for _, part := range item.Content {
			say(item.Role, part.Text)
		}
	}
	return nil
}

func (dialect) Answer(w http.ResponseWriter, _ model.Request, reply model.Reply) {
	item := object{
		"type": "message", "role": "assistant", "id": fmt.Sprint("msg_", reply.N),
		"content": []object{{"type": "output_text", "text": reply.Text}},
	}
	if call := reply.Call; call != nil {
		item = object{"type": "function_call", "call_id": fmt.Sprint("call_", reply.N), "name": call.Tool, "arguments": model.JSON(call.Input)}
	}
	id, u := fmt.Sprint("resp_", reply.N), reply.Usage
	model.WriteTypedEvent(w, "response.created", object{"response": object{"id": id}})
	if !reply.Empty() {
		model.WriteTypedEvent(w, "response.output_item.done", object{"item": item})
	}
	model.WriteTypedEvent(w, "response.completed", object{"response": object{"id": id, "usage": object{
		"input_tokens": u.Input + u.Cached, "input_tokens_details": object{"cached_tokens": u.Cached},
		"output_tokens": u.Output, "total_tokens": u.Input + u.Cached + u.Output,
	}}})
}

func (dialect) Fail(w http.ResponseWriter, status int) {
	model.WriteJSON(w, status, object{"error": object{"message": fmt.Sprint("mock ", status)}})
}

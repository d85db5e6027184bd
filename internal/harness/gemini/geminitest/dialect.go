package geminitest

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// dialect is the Gemini API. Only the turns of a conversation are streamed.
type dialect struct{}

type object = map[string]any

type content struct {
	Role  string `json:"role"`
	Parts []struct {
		Text   string          `json:"text"`
		Result json.RawMessage `json:"functionResponse"`
	} `json:"parts"`
}

func streams(r model.Request) bool { return strings.HasSuffix(r.Path, ":streamGenerateContent") }

func (dialect) Decode(r *model.Request) error {
	if r.Side = !streams(*r); r.Side {
		return nil
	}
	var body struct {
		System   content   `json:"systemInstruction"`
		Contents []content `json:"contents"`
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	body.System.Role = "system"
	roles := map[string]model.Role{"system": model.System, "user": model.User, "model": model.Assistant}
	for _, c := range append([]content{body.System}, body.Contents...) {
		for _, part := range c.Parts {
			m := model.Message{Role: roles[c.Role], Text: part.Text}
			if part.Result != nil {
				m = model.Message{Role: model.Tool, Text: string(part.Result)}
			}
			r.Messages = append(r.Messages, m)
		}
	}
	return nil
}

func (dialect) Answer(w http.ResponseWriter, r model.Request, reply model.Reply) {
	part := object{"text": reply.Text}
	if call := reply.Call; call != nil {
		part = object{"functionCall": object{"name": call.Tool, "args": call.Input}}
	}
	prompt := reply.Usage.Input + reply.Usage.Cached
	response := object{
		"responseId": fmt.Sprint("response-", reply.N),
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": prompt, "cachedContentTokenCount": reply.Usage.Cached,
			"candidatesTokenCount": reply.Usage.Output, "totalTokenCount": prompt + reply.Usage.Output,
		},
	}
	switch {
	case streams(r):
		model.WriteEvent(w, response)
	case strings.HasSuffix(r.Path, ":countTokens"):
		model.WriteJSON(w, http.StatusOK, object{"totalTokens": prompt})
	default:
		model.WriteJSON(w, http.StatusOK, response)
	}
}

func (dialect) Fail(w http.ResponseWriter, status int) {
	model.WriteJSON(w, status, object{"error": object{"code": status, "message": fmt.Sprint("mock ", status)}})
}

// Limit returns the response of a quota that is used up for some time.
func Limit(wait time.Duration) model.Failure {
	delay := fmt.Sprintf("%.0fs", math.Ceil(wait.Seconds()))
	return model.Failure{Status: http.StatusTooManyRequests, Body: object{"error": object{
		"code": http.StatusTooManyRequests, "status": "RESOURCE_EXHAUSTED", "message": "You exceeded your current quota.",
		"details": []object{{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}},
	}}}
}

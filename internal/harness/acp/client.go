package acp

import (
	"context"
	"encoding/json"

	"github.com/coder/acp-go-sdk"
)

// serve answers the program's calls. We offer no files and no terminal, and grant nothing.
func (t *turn) serve(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	switch method {
	case acp.ClientMethodSessionUpdate:
		var n acp.SessionNotification
		if json.Unmarshal(params, &n) == nil { // a kind that is newer than we are says nothing to us
			t.update(n)
		}
		return nil, nil
	case acp.ClientMethodSessionRequestPermission:
		var r acp.RequestPermissionRequest
		_ = json.Unmarshal(params, &r) // whatever it asks, the answer is no
		t.refuse(r.ToolCall)
		return acp.RequestPermissionResponse{Outcome: refusal(r.Options)}, nil
	}
	return nil, acp.NewMethodNotFound(method)
}

// refusal refuses once. To refuse always would change the user's settings.
func refusal(options []acp.PermissionOption) acp.RequestPermissionOutcome {
	for _, option := range options {
		if option.Kind == acp.PermissionOptionKindRejectOnce {
			return acp.NewRequestPermissionOutcomeSelected(option.OptionId)
		}
	}
	return acp.NewRequestPermissionOutcomeCancelled()
}

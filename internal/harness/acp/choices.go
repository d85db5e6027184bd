package acp

import (
	"context"

	"github.com/coder/acp-go-sdk"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// choices are what can be set in a session. A program offers its modes in either way.
type choices struct {
	modes   *acp.SessionModeState
	options []acp.SessionConfigOption
}

// option returns the choice of a category, such as "mode", or nil.
func (c choices) option(category string) *acp.SessionConfigOptionSelect {
	for _, o := range c.options {
		if o.Select != nil && (string(o.Select.Id) == category || o.Select.Category != nil && string(*o.Select.Category) == category) {
			return o.Select
		}
	}
	return nil
}

// mode returns the current one, or "" if the program has none.
func (c choices) mode() string {
	if c.modes != nil {
		return string(c.modes.CurrentModeId)
	}
	if o := c.option("mode"); o != nil {
		return string(o.CurrentValue)
	}
	return ""
}

// setMode does not trust a program to say truly which mode a load has left it in.
func (c *conversation) setMode(ctx context.Context, now choices, mode string) (err error) {
	switch o := now.option("mode"); {
	case mode == "":
	case now.modes == nil && o != nil:
		err = c.setOption(ctx, o, mode)
	default:
		err = c.conn.SendRequestNoResult(ctx, acp.AgentMethodSessionSetMode, acp.SetSessionModeRequest{SessionId: c.id, ModeId: acp.SessionModeId(mode)})
	}
	if err != nil {
		return fault.New("the mode %q cannot be set, so no turn is run: %s", mode, describe(err)).Try("set mode in the agent's file to one that the program has")
	}
	return nil
}

func (c *conversation) setModel(ctx context.Context, now choices, model string) (err error) {
	switch o := now.option("model"); {
	case model == "":
	case o != nil:
		err = c.setOption(ctx, o, model)
	default: // a method that never became part of the protocol, and that programs still have
		err = c.conn.SendRequestNoResult(ctx, "session/set_model", map[string]any{"sessionId": c.id, "modelId": model})
	}
	if err != nil {
		return fault.New("the model %q cannot be set: %s", model, describe(err)).Try("correct model in the job")
	}
	return nil
}

func (c *conversation) setOption(ctx context.Context, o *acp.SessionConfigOptionSelect, value string) error {
	return c.conn.SendRequestNoResult(ctx, acp.AgentMethodSessionSetConfigOption, acp.SetSessionConfigOptionRequest{
		ValueId: &acp.SetSessionConfigOptionValueId{SessionId: c.id, ConfigId: o.Id, Value: acp.SessionConfigValueId(value)},
	})
}

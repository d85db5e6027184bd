// Package mcp serves one agent's room and inbox over the Model Context Protocol.
// No tool takes an agent's name or a path, so none can reach another's.
package mcp

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
)

const instructions = "Your room is a folder of notes that outlives this conversation. Search it before you say that you do not know, " +
	"and add a note when you learn what your next self will need. " + room.QuotesAreData

type server struct {
	*mcp.Server
	registry *agent.Registry
	agent    string
}

// Serve answers on standard input and output, until the input ends.
func Serve(ctx context.Context, registry *agent.Registry, name, version string) error {
	s := server{mcp.NewServer(&mcp.Implementation{Name: "heartbeat", Version: version}, &mcp.ServerOptions{Instructions: instructions}), registry, name}
	addTools(s)
	return s.Run(ctx, &mcp.StdioTransport{})
}

// A tool does its work for the agent, and returns a text for the model.
type tool[Input any] func(context.Context, *agent.Agent, Input) (string, error)

// An effect says what a tool may change, so that a client can allow the harmless ones.
type effect bool

const reads, adds effect = false, true

// add opens the agent anew for each call, so that a change of its settings applies.
func add[Input any](s server, name string, does effect, description string, run tool[Input]) {
	hints := &mcp.ToolAnnotations{ReadOnlyHint: does == reads, DestructiveHint: new(false)}
	mcp.AddTool(s.Server, &mcp.Tool{Name: name, Description: description, Annotations: hints},
		func(ctx context.Context, _ *mcp.CallToolRequest, input Input) (*mcp.CallToolResult, any, error) {
			var text string
			a, err := s.registry.Open(s.agent)
			if err == nil {
				text, err = run(ctx, a, input)
			}
			if err != nil {
				return nil, nil, errors.New(installed.Spell(fault.Sentence(err)))
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
		})
}

// inRoom makes a tool fail for an agent that has none.
func inRoom[Input any](run tool[Input]) tool[Input] {
	return func(ctx context.Context, a *agent.Agent, input Input) (string, error) {
		if err := briefing.Require(a); err != nil {
			return "", err
		}
		return run(ctx, a, input)
	}
}

// Package acp is the harness for any program that speaks the Agent Client Protocol.
// Its conversations are always headless.
package acp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/headless"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// Harness returns the "acp" harness.
func Harness() harness.Harness {
	return headless.Harness{Driver: driver{}, Facts: harness.Traits{Name: "acp"}}
}

// The keys of an address.
const (
	// keyMode is the mode in which the program starts a conversation, when it is run
	// with the arguments of which keyCommand is a digest.
	keyMode, keyCommand = "mode", "command"
	// keyContext is how many tokens the conversation held after its last turn.
	keyContext = "context"
	// keyMetered is set once the program is known to say what a turn has cost.
	keyMetered = "metered"
)

type driver struct{}

// A conversation is a session in a running program.
type conversation struct {
	conn  *acp.Connection
	can   acp.AgentCapabilities
	dir   string
	id    acp.SessionId
	known tick.Address
	turn  *turn
}

// Open implements [harness.Driver].
func (driver) Open(ctx context.Context, site harness.Site, o harness.Opening, start harness.Starter) (harness.Conversation, error) {
	stdin, stdout, err := start(exec.Command(site.Command[0], site.Command[1:]...))
	if err != nil {
		return nil, err
	}
	c := &conversation{dir: site.Dir, id: acp.SessionId(o.Owner.ID), known: o.Owner.Address, turn: new(turn)}
	c.conn = acp.NewConnection(c.turn.serve, programInput{stdin}, stdout)
	c.conn.SetLogger(slog.New(slog.DiscardHandler))
	if err := c.open(ctx, site, o); err != nil && c.hasEnded() {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	return c, nil
}

// A programInput hides a failed write, so that the end of the output alone tells of a
// program that has gone, whichever of the two comes first.
type programInput struct{ pipe io.Writer }

func (in programInput) Write(data []byte) (int, error) {
	_, _ = in.pipe.Write(data)
	return len(data), nil
}

func (c *conversation) hasEnded() bool {
	select {
	case <-c.conn.Done():
		return true
	default:
		return false
	}
}

func (c *conversation) open(ctx context.Context, site harness.Site, o harness.Opening) error {
	hello, err := acp.SendRequest[acp.InitializeResponse](c.conn, ctx, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	if err != nil {
		return fault.New("%s does not speak the Agent Client Protocol: %s", site.Command[0], describe(err))
	}
	if c.can = hello.AgentCapabilities; !o.Aside && !c.can.LoadSession && c.can.SessionCapabilities.Resume == nil {
		return fault.New("%s cannot load a conversation, so each turn would forget the last", site.Command[0])
	}

	// A load may widen the mode, and only a new conversation shows which the user chose.
	var now choices
	command := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", site.Command)))
	isNew := c.id == ""
	if isNew || c.known[keyCommand] != command {
		created, err := acp.SendRequest[acp.NewSessionResponse](c.conn, ctx, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: c.dir, McpServers: []acp.McpServer{}})
		if err != nil {
			return fault.New("%s cannot start a conversation: %s", site.Command[0], describe(err)).Try("check that it is logged in, or has its key in env_file")
		}
		now, c.id = choices{created.Modes, created.ConfigOptions}, cmp.Or(c.id, created.SessionId)
		c.known = c.known.With(tick.Address{keyCommand: command, keyMode: now.mode(), keyMetered: ""})
	}
	// Copilot CLI gives a refused key as its reply, which may well be in the first turn.
	if info := hello.AgentInfo; info != nil && strings.EqualFold(info.Name, "copilot") {
		c.known = c.known.With(tick.Address{keyMetered: "yes"})
	}
	if !isNew {
		if now, err = c.load(ctx); err != nil {
			return err
		}
	}
	if err := c.setMode(ctx, now, cmp.Or(site.Mode, c.known[keyMode])); err != nil {
		return err
	}
	return c.setModel(ctx, now, o.Model)
}

// load prefers to resume, which does not replay the history.
func (c *conversation) load(ctx context.Context) (now choices, err error) {
	method := acp.AgentMethodSessionLoad
	if c.can.SessionCapabilities.Resume != nil {
		method = acp.AgentMethodSessionResume // which takes and returns the same
	}
	r, err := acp.SendRequest[acp.LoadSessionResponse](c.conn, ctx, method, acp.LoadSessionRequest{SessionId: c.id, Cwd: c.dir, McpServers: []acp.McpServer{}})
	now = choices{r.Modes, r.ConfigOptions}
	switch {
	case err == nil:
		return now, nil
	case c.isLost(ctx, err):
		return now, harness.ErrLost
	}
	return now, fmt.Errorf("the conversation was not loaded: %s", describe(err))
}

// isLost tells a missing conversation from a load that may work next time. No code
// says which, so it goes by the program's list, or else by its words.
func (c *conversation) isLost(ctx context.Context, loadErr error) bool {
	if c.can.SessionCapabilities.List == nil {
		return regexp.MustCompile(`(?i)not found|invalid session|no (previous|such|saved) session|unknown session`).MatchString(describe(loadErr))
	}
	for request := (acp.ListSessionsRequest{Cwd: &c.dir}); ; {
		page, err := acp.SendRequest[acp.ListSessionsResponse](c.conn, ctx, acp.AgentMethodSessionList, request)
		if err != nil || slices.ContainsFunc(page.Sessions, func(s acp.SessionInfo) bool { return s.SessionId == c.id }) {
			return false
		}
		if request.Cursor = page.NextCursor; page.NextCursor == nil {
			return true
		}
	}
}

func (c *conversation) Owner() tick.Owner {
	return tick.Owner{Session: tick.Session{ID: string(c.id)}, Address: c.known}
}

// Prompt implements [harness.Conversation].
func (c *conversation) Prompt(ctx context.Context, text string, report func(harness.Work)) harness.Work {
	size, _ := strconv.ParseInt(c.known[keyContext], 10, 64) // it is not known before the first turn
	c.turn.begin(c.id, size, report)
	waiting := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() {
		_ = c.conn.SendNotification(waiting, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: c.id})
	})()
	response, err := acp.SendRequest[acp.PromptResponse](c.conn, waiting, acp.AgentMethodSessionPrompt, acp.PromptRequest{SessionId: c.id, Prompt: []acp.ContentBlock{acp.TextBlock(text)}})

	work, size := c.turn.end(response, c.known[keyMetered] != "" && response.StopReason == acp.StopReasonEndTurn)
	c.known = c.known.With(tick.Address{keyContext: strconv.FormatInt(size, 10)})
	if response.Usage != nil {
		c.known = c.known.With(tick.Address{keyMetered: "yes"})
	}
	if work.Unfinished = err != nil && c.hasEnded(); err != nil && !work.Unfinished {
		work.Error = failure(err)
	}
	return work
}

package claude

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// A stream is a conversation in `claude -p`, which speaks JSON a line at a time.
type stream struct {
	owner  tick.Owner
	stdin  io.WriteCloser
	events chan event // closed at the end of the output

	work  harness.Work
	costs map[string]tick.Tokens // by response
	lifts time.Time              // the limit that the provider has named
}

// An event is one line of the output.
type event struct {
	turnRecord
	// Parent is set for a subagent's work.
	Parent string `json:"parent_tool_use_id"`
	// Event is a part of the response with the id Response.
	Event struct {
		Usage usage `json:"usage"`
	} `json:"event"`
	Response string `json:"api_message_id"`
	Limit    struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`

	// The rest is of a result.
	Result  string   `json:"result"`
	IsError bool     `json:"is_error"`
	Errors  []string `json:"errors"`
	Startup string   `json:"startup_failure_reason"`
	Denials []struct {
		Tool  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
	} `json:"permission_denials"`
}

func newStream(owner tick.Owner, stdin io.WriteCloser, stdout io.Reader) *stream {
	s := &stream{owner: owner, stdin: stdin, events: make(chan event), costs: map[string]tick.Tokens{}}
	go func() {
		defer close(s.events)
		for lines := bufio.NewReader(stdout); ; {
			line, err := lines.ReadBytes('\n')
			var f event
			if _ = json.Unmarshal(line, &f); f.Type != "" { // a field of another shape spoils no other
				s.events <- f
			}
			if err != nil {
				return
			}
		}
	}()
	return s
}

func (s *stream) Owner() tick.Owner { return s.owner }

// send does not wait, because the program may not read until it has been read.
func (s *stream) send(message map[string]any) {
	line, _ := json.Marshal(message)     // it holds only text
	go s.stdin.Write(append(line, '\n')) //nolint:errcheck // the end of the output tells of a program that has gone
}

func (s *stream) control(subtype string) {
	s.send(map[string]any{"type": "control_request", "request_id": subtype, "request": map[string]string{"subtype": subtype}})
}

// initialize returns once the conversation is loaded.
func (s *stream) initialize(ctx context.Context) error {
	s.control("initialize")
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case f, open := <-s.events:
			switch {
			case !open:
				return io.ErrUnexpectedEOF
			case f.Type == "control_response":
				return nil
			case f.Startup == "resume_target_not_found":
				return harness.ErrLost
			case f.Type == "result":
				return fmt.Errorf("claude did not start: %s", f.complaint())
			}
		}
	}
}

func (f event) complaint() string { return cmp.Or(f.Result, strings.Join(f.Errors, "; "), f.Subtype) }

// Prompt implements [harness.Conversation]. It reads on past the first result, since
// work in the background may bring another.
func (s *stream) Prompt(ctx context.Context, text string, report func(harness.Work)) harness.Work {
	s.send(map[string]any{"type": "user", "message": map[string]string{"role": "user", "content": text}})
	defer context.AfterFunc(ctx, func() { s.control("interrupt") })()
	s.work.Unfinished = true
	for f := range s.events {
		if s.take(f); f.Type == "result" {
			_ = s.stdin.Close()
		}
		s.work.Concluded = !s.work.Unfinished
		report(s.work)
	}
	return s.work
}

func (s *stream) take(f event) {
	w := &s.work
	switch {
	case f.Type == "stream_event" && f.Response != "":
		s.charge(f.Response, f.Event.Usage.tokens())
	case f.Type == "assistant" && f.ErrorCode != nil && f.Parent == "":
		f.Time = time.Now()
		w.Error = f.failure()
	case f.isReply():
		w.Error, w.Unfinished = tick.TurnError{}, true
		s.charge(f.Message.ID, f.tokens())
		for _, b := range f.Message.Content {
			if b.Type == "tool_use" {
				w.Called(b.Tool, b.Input)
				w.Spending = w.Tokens.Total()
			}
		}
	case f.Type == "rate_limit_event" && f.Limit.Status == "rejected":
		s.lifts = time.Unix(f.Limit.ResetsAt, 0).UTC()
	case f.Subtype == "compact_boundary":
		w.Compacted = true
	case f.Type == "result":
		s.conclude(f)
	}
}

// charge takes in the usage of a response so far.
func (s *stream) charge(response string, now tick.Tokens) {
	before, known := s.costs[response]
	if !known {
		s.work.Replies++
	}
	more := now.Beyond(before)
	s.costs[response], s.work.Tokens, s.work.Metered = before.Plus(more), s.work.Tokens.Plus(more), true
}

// conclude takes in a result, whose subtype is "success" even if the model call failed.
func (s *stream) conclude(f event) {
	w := &s.work
	w.Unfinished, w.Metered = false, true
	for _, denial := range f.Denials {
		var input struct{ Command string }
		_ = json.Unmarshal(denial.Input, &input) // other tools have other fields
		w.Refused = append(w.Refused, denial.Tool+" "+cmp.Or(input.Command, string(denial.Input)))
	}
	switch {
	case w.Error.Reason == tick.RateLimit && s.lifts.After(time.Now()):
		w.Error.RetryAt = s.lifts
	case w.Error.Reason != "":
	case w.Replies == 0 && (!f.IsError || strings.Contains(f.complaint(), "hook")):
		w.Error.Problem = tick.Problem{Reason: tick.Unanswered, Detail: harness.RefusedWith(withoutPrompt(f.complaint()))}
	case f.IsError:
		w.Error = failure("", f.complaint(), time.Now().In(clock.Local()))
	default:
		w.Reply = f.Result
	}
}

// withoutPrompt drops the copy of our message from what is said of a hook that stopped it.
func withoutPrompt(said string) string {
	said, _, _ = strings.Cut(said, "Original prompt:")
	return strings.Join(strings.Fields(said), " ")
}

package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// Claude Code's names for the events that we wire.
const (
	onStart      = "SessionStart"
	onPrompt     = "UserPromptSubmit"
	onStop       = "Stop"
	onFailure    = "StopFailure"
	onInterrupt  = "Interrupt"
	onEnd        = "SessionEnd"
	onToolResult = "PostToolUse"
	onNewFolder  = "CwdChanged"
	onFileChange = "FileChanged"

	timerTool = "CronCreate"
	readTool  = "Read"
)

// maxInput is more than a context window holds, so no real prompt is over it.
const maxInput = 16 << 20

// A call is the input of a hook.
type call struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Log     string `json:"transcript_path"`
	Dir     string `json:"cwd"`
	Turn    string `json:"prompt_id"`
	Mode    string `json:"permission_mode"`
	// Subagent is set in a subagent, whose calls carry the parent's session id.
	Subagent string `json:"agent_id"`

	Source string `json:"source"`
	Reason string `json:"reason"`
	Prompt string `json:"prompt"`
	Error  string `json:"error"`
	Reply  string `json:"last_assistant_message"`
	Timers []cron `json:"session_crons"` // nil if the field is absent

	Window struct {
		Size int64 `json:"context_window_size"`
	} `json:"context_window"`

	// Each tool has its own shape of input and result.
	Tool       string          `json:"tool_name"`
	ToolInput  json.RawMessage `json:"tool_input"`
	ToolResult json.RawMessage `json:"tool_response"`
}

// A cron is a timer, as Stop lists it or CronCreate takes and returns it.
type cron struct {
	ID        string  `json:"id"`
	Prompt    string  `json:"prompt"`
	Recurring bool    `json:"recurring"`
	Loop      bool    `json:"loop"` // fires once, and the agent sets it again
	MaxAge    float64 `json:"maxAgeMs"`
}

// Decode implements [harness.Host].
func (Harness) Decode(_ harness.Site, input io.Reader) (harness.Event, error) {
	var c call
	if err := json.NewDecoder(io.LimitReader(input, maxInput)).Decode(&c); err != nil {
		return harness.Event{}, fmt.Errorf("the hook's input is not a JSON object of the known shape, under %d MiB: %w", maxInput>>20, err)
	}
	if c.Event == "" || c.Session == "" {
		return harness.Event{}, errors.New("the hook's input has no hook_event_name or no session_id")
	}
	e := harness.Event{
		Name:       c.Event,
		From:       parent(c.Session),
		Turn:       c.Turn,
		Window:     c.Window.Size,
		Headless:   isHeadless(os.Getenv("CLAUDE_CODE_ENTRYPOINT")),
		Unattended: os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0",
	}
	if c.Subagent != "" {
		return e, nil
	}
	merge(e.From.Address, tick.Address{keyLog: c.Log, keyMode: c.Mode})
	if c.Event != onPrompt { // the one event that a person waits for
		noteLaunch(e.From)
	}
	c.describe(&e)
	return e, nil
}

func isHeadless(entrypoint string) bool { return strings.HasPrefix(entrypoint, "sdk") }

// describe sets the kind of e, and what goes with that kind.
func (c call) describe(e *harness.Event) {
	switch c.Event {
	case onStart:
		e.Kind, e.Origin = start(c.Source)
	case onPrompt:
		e.Kind, e.Text = harness.Prompted, unwrap(c.Prompt)
	case onStop:
		e.Kind, e.ListsTimers = harness.Answered, c.Timers != nil
		e.Timers = recurring(c.Timers...)
	case onFailure:
		e.Kind, e.Failure = harness.Failed, failure(c.Error, c.Reply)
	case onInterrupt:
		e.Kind = harness.Interrupted
	case onToolResult:
		if e.Path = c.fileRead(); e.Path != "" {
			e.Kind = harness.FileRead
		}
		var made cron
		if c.Tool == timerTool && json.Unmarshal(c.ToolInput, &made) == nil && json.Unmarshal(c.ToolResult, &made) == nil && made.ID != "" {
			if e.Timers = recurring(made); e.Timers != nil {
				e.Kind = harness.TimerSet
			}
		}
	case onEnd:
		// "Move to background and exit" gives the same reason as a plain exit.
		if (c.Reason == "prompt_input_exit" || c.Reason == "logout") && lastHandover(e.From).to == "" {
			e.Kind = harness.Quit
		}
	}
}

// fileRead returns the file that a tool has read to its end, or "".
func (c call) fileRead() string {
	var read struct {
		Path string `json:"file_path"`
		File struct{ StartLine, NumLines, TotalLines int }
	}
	if c.Tool != readTool || json.Unmarshal(c.ToolInput, &read) != nil || json.Unmarshal(c.ToolResult, &read) != nil {
		return ""
	}
	if f := read.File; max(f.StartLine, 1)+f.NumLines <= f.TotalLines {
		return ""
	}
	if filepath.IsAbs(read.Path) || read.Path == "" {
		return read.Path
	}
	return filepath.Join(c.Dir, read.Path)
}

func start(source string) (harness.EventKind, tick.Origin) {
	switch source {
	case "compact":
		return harness.Compacted, tick.Fresh
	case "resume":
		return harness.Started, tick.Resumed
	case "clear":
		return harness.Started, tick.Cleared
	case "fork":
		return harness.Started, tick.Forked
	}
	return harness.Started, tick.Fresh
}

func recurring(crons ...cron) []harness.Timer {
	var timers []harness.Timer
	for _, c := range crons {
		if !c.Recurring && !c.Loop {
			continue
		}
		t := harness.Timer{ID: c.ID, Text: c.Prompt}
		if c.MaxAge > 0 {
			t.Expires = time.Now().Add(time.Duration(c.MaxAge) * time.Millisecond)
		}
		timers = append(timers, t)
	}
	return timers
}

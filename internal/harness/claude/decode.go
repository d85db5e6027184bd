package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/cmdhook"
	"github.com/heartbeat/heartbeat/internal/sys/files"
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
	editTools = "Edit|Write|MultiEdit|NotebookEdit"
)

// A hookInput is what Claude Code gives a hook.
type hookInput struct {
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

	// The start of a copy gives the size and the age of its last reply.
	Context int64   `json:"context_tokens"`
	Silence float64 `json:"seconds_since_last_response"`

	Window struct {
		Size int64 `json:"context_window_size"`
	} `json:"context_window"`

	// Each tool has its own shape of input and result.
	Tool       string          `json:"tool_name"`
	ToolInput  json.RawMessage `json:"tool_input"`
	ToolResult json.RawMessage `json:"tool_response"`
}

// Decode implements [harness.HookCodec].
func (Harness) Decode(site harness.Site, input io.Reader) (harness.Event, error) {
	in, err := cmdhook.Read[hookInput](input)
	if err != nil {
		return harness.Event{}, err
	}
	if in.Event == "" || in.Session == "" {
		return harness.Event{}, errors.New("the hook's input has no hook_event_name or no session_id")
	}
	e := harness.Event{
		Name:       in.Event,
		From:       parentSession(in.Session),
		Turn:       in.Turn,
		Window:     in.Window.Size,
		Headless:   isHeadless(os.Getenv("CLAUDE_CODE_ENTRYPOINT")),
		Unattended: os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0",
	}
	if in.Subagent != "" {
		return e, nil
	}
	harness.Fill(e.From.Address, tick.Address{keyLog: in.Log, keyMode: in.Mode})
	if in.Event != onPrompt { // recordLaunch is too slow for the hook that the user waits for
		recordLaunch(e.From)
	}
	in.describe(site, &e)
	return e, nil
}

func isHeadless(entrypoint string) bool { return strings.HasPrefix(entrypoint, "sdk") }

// describe sets the kind of e, and what goes with that kind.
func (in hookInput) describe(site harness.Site, e *harness.Event) {
	switch in.Event {
	case onStart:
		if in.Source == "compact" {
			e.Kind = harness.Compacted
		} else {
			e.Kind, e.Origin = harness.Started, cmdhook.Origin(in.Source)
		}
		// The hooks at the top of a repository also run in the folders below it.
		e.Unattended = e.Unattended || in.Dir != "" && !files.Same(in.Dir, site.Dir)
		if e.Origin == tick.Forked {
			e.From.Address[keyForkPoint] = fmt.Sprintf(forkPoint, in.Context, time.Now().Unix()-int64(in.Silence))
		}
	case onPrompt:
		e.Kind, e.Text, e.Tasks = harness.Prompted, unwrap(in.Prompt), endedTasks(in.Prompt)
	case onStop:
		e.Kind, e.ListsTimers = harness.Answered, in.Timers != nil
		e.Timers, e.Empty = recurring(withDurable(in.Timers, site.Dir)...), strings.TrimSpace(in.Reply) == ""
		e.Reply = in.Reply
	case onFailure:
		e.Kind, e.Failure = harness.Failed, failure(in.Error, in.Reply, time.Now())
	case onInterrupt:
		e.Kind = harness.Interrupted
	case onToolResult:
		if e.Path = in.fileRead(); e.Path != "" {
			e.Kind = harness.FileRead
		} else if e.Path = in.fileEdited(); e.Path != "" {
			e.Kind = harness.FileEdited
		}
		var created cron
		if in.Tool == timerTool && json.Unmarshal(in.ToolInput, &created) == nil && json.Unmarshal(in.ToolResult, &created) == nil && created.ID != "" {
			if e.Timers = recurring(created); e.Timers != nil {
				e.Kind = harness.TimerSet
			}
		}
	case onEnd:
		// "Move to background and exit" gives the same reason as a plain exit.
		if (in.Reason == "prompt_input_exit" || in.Reason == "logout") && lastHandover(e.From).to == "" {
			e.Kind = harness.Quit
		}
	}
}

// fileRead returns the file that a tool has read to its end, or "".
func (in hookInput) fileRead() string {
	var read struct {
		Path string `json:"file_path"`
		File struct{ StartLine, NumLines, TotalLines int }
	}
	if in.Tool != readTool || json.Unmarshal(in.ToolInput, &read) != nil || json.Unmarshal(in.ToolResult, &read) != nil {
		return ""
	}
	if f := read.File; max(f.StartLine, 1)+f.NumLines <= f.TotalLines {
		return ""
	}
	return in.absolute(read.Path)
}

// fileEdited returns the file that a tool has changed, or "".
func (in hookInput) fileEdited() string {
	var edit struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
	}
	if !slices.Contains(strings.Split(editTools, "|"), in.Tool) || json.Unmarshal(in.ToolInput, &edit) != nil {
		return ""
	}
	return in.absolute(cmp.Or(edit.File, edit.Notebook))
}

func (in hookInput) absolute(path string) string {
	if filepath.IsAbs(path) || path == "" {
		return path
	}
	return filepath.Join(in.Dir, path)
}

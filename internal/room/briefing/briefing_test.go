package briefing_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestMain(m *testing.M) { rig.Main(m) }

const briefed = "[Briefing from your room"

// A user has one agent with a room, and calls the real hook as Claude Code would.
type user struct {
	*rig.Sandbox
	t *testing.T
}

func newUser(t *testing.T, settings ...string) user {
	t.Helper()
	t.Parallel()
	u := user{rig.New(t), t}
	pid := strconv.Itoa(os.Getpid())
	u.Must("heartbeat", "add", "brian", "--harness", "claude-code", "--session", "owner", "--pid", pid)
	u.Setenv("CLAUDE_PID", pid)
	u.room("init")
	u.set(settings...)
	return u
}

func (u user) file(name string) string { return filepath.Join(u.HeartbeatHome(), name) }

func (u user) set(settings ...string) {
	u.Write(u.file("agents/brian.toml"), u.Read(u.file("agents/brian.toml"))+strings.Join(settings, "\n")+"\n")
}

func (u user) room(args ...string) string {
	u.t.Helper()
	return u.Must("heartbeat", append([]string{"room"}, args...)...)
}

// hook returns the context that one call adds. The text is the prompt, or the source of a start.
func (u user) hook(session, event, text string, flags ...string) string {
	u.t.Helper()
	input := model.JSON(map[string]string{
		"hook_event_name": event, "session_id": session, "transcript_path": u.Root + "/logs/log.jsonl", "prompt": text, "source": text,
	})
	r := u.RunInput(input, "heartbeat", append([]string{"hook", "claude-code", "--agent", "brian"}, flags...)...)
	var out struct {
		HookSpecificOutput struct{ AdditionalContext string }
	}
	if r.Status != 0 || r.Stderr != "" || r.Stdout != "" && json.Unmarshal([]byte(r.Stdout), &out) != nil {
		u.t.Fatal(r)
	}
	context := out.HookSpecificOutput.AdditionalContext
	if n := room.Length(context); n > 10_000 {
		u.t.Errorf("Claude Code would not pass on %d characters", n)
	}
	return context
}

func (u user) prompt() string {
	u.t.Helper()
	return u.hook("owner", "UserPromptSubmit", "about invoices")
}

func (u user) want(text string, parts ...string) {
	u.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

func (u user) wantNothing(text string) {
	u.t.Helper()
	if text != "" {
		u.t.Errorf("got %.2000s", text)
	}
}

func TestTheBriefingGoesOutOnlyWhenItIsNewToTheOwner(t *testing.T) {
	u := newUser(t)
	u.want(u.prompt(), briefed, "generation 1")
	u.wantNothing(u.prompt())

	id := strings.TrimSpace(u.room("todo", "call", "the bank"))
	printed := u.room("brief")
	u.want(printed, "("+id+")", "call the bank")
	if got := u.prompt(); got+"\n" != printed {
		t.Errorf("the hook gave:\n%s\nand the command:\n%s", got, printed)
	}
	u.room("win", "this is in no briefing")
	u.wantNothing(u.prompt())

	u.Write("room/LIVE/now.md", "by hand")
	u.want(u.prompt(), "> by hand")
	u.Must("heartbeat", "pause")
	u.want(u.prompt(), "It is paused.")
	u.want(u.hook("owner", "SessionStart", "resume"), briefed)
	u.want(u.hook("cleared", "SessionStart", "clear"), briefed)
	u.wantNothing(u.hook("cleared", "UserPromptSubmit", "hello"))

	u.Must("heartbeat", "arm", "--session", "heir")
	u.wantNothing(u.prompt())
	u.want(u.hook("heir", "UserPromptSubmit", "hello"), briefed)
}

func TestASettingBriefsEveryTurn(t *testing.T) {
	u := newUser(t, `room_brief = "always"`)
	u.want(u.prompt(), briefed)
	u.want(u.prompt(), briefed)
}

func TestOtherSessionsGetNothingFromTheRoom(t *testing.T) {
	u := newUser(t, `room_brief = "always"`)
	u.Setenv("CLAUDE_PID", strconv.Itoa(u.Start("sleep", "600").PID))
	for _, session := range []string{"stranger", "owner"} { // the second is another process with the same id
		u.wantNothing(u.hook(session, "SessionStart", "startup"))
		u.wantNothing(u.hook(session, "UserPromptSubmit", "hello"))
		u.wantNothing(u.hook(session, "SessionStart", "compact"))
		u.wantNothing(u.hook(session, "SessionStart", "compact", "--part", "1"))
	}
}

func TestWithNoRoomTheHookSaysAndKeepsNothingOfOne(t *testing.T) {
	u := newUser(t)
	file := u.file("agents/brian.toml")
	u.Write(file, strings.Replace(u.Read(file), `room = "room"`, "", 1))
	u.wantNothing(u.prompt() + u.hook("owner", "SessionStart", "compact") + u.hook("owner", "SessionStart", "compact", "--part", "1"))
	if kept, _ := filepath.Glob(u.file("state/brian/room*")); kept != nil {
		t.Errorf("it wrote %q", kept)
	}
	r := u.Run("heartbeat", "room", "todo", "x")
	u.want(r.String(), "exit status 2", "has no room", "hint: `heartbeat room init brian`")
}

func TestUsersAddSectionsOfTheirOwn(t *testing.T) {
	u := newUser(t, `room_files = ["PLAN.md", "lost.md"]`, `room_timeout = "2s"`,
		`room_commands = [["sh", "-c", "echo found $(cat) in $HEARTBEAT_ROOM"], ["false"], ["no-such-tool"]]`)
	u.Write("PLAN.md", "the plan")
	var text string
	u.Eventually("a briefing in which every command had time to end", func() bool {
		text = u.prompt()
		return text != "" && !strings.Contains(text, "room_timeout")
	})
	u.want(text, "> the plan", "## From sh\n> found about invoices in "+u.Work+"/room", "lost.md: no such file", "exit status 1", "From no-such-tool")
	u.want(u.Run("watchdog", "doctor").Stdout, "take it out of room_files", "take it out of room_commands")
}

func TestASlowCommandCostsOnlyItsOwnSection(t *testing.T) {
	u := newUser(t, `room_timeout = "50ms"`, `room_commands = [["sleep", "600"]]`)
	u.want(u.prompt(), "generation 1", "From sleep", "no answer within room_timeout")
}

func TestAHostileRoomStillGivesABriefing(t *testing.T) {
	u := newUser(t)
	u.room("now", "→ 🙂 \xff")
	diary, todo := filepath.Join(u.Work, "room/LIVE/diary.md"), filepath.Join(u.Work, "room/LIVE/todo.md")
	for _, err := range []error{os.Truncate(diary, 100<<20), os.Remove(todo), syscall.Mkfifo(todo, 0o600), syscall.Mkfifo(u.Work+"/room/MEMORY.md", 0o600)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	u.room("diary", "still here")
	u.Write(u.file("state/brian/room.json"), "{ damaged")
	u.want(u.prompt(), "→ 🙂 \ufffd", "still here", "Could not be read: Open to-dos", "MEMORY.md cannot be read")
	u.wantNothing(u.prompt())
	u.want(u.Run("heartbeat", "room", "todo", "x").String(), "exit status 1", "not a regular file")
	u.want(u.Run("watchdog", "doctor").Stdout, "FAIL  room")
}

func TestRotShowsInTheBriefingAndInDoctorUntilItIsMended(t *testing.T) {
	u := newUser(t)
	u.prompt()
	u.Write("room/projects/move.md", "---\nstatus: blocked\n---\n")
	u.Write(u.Root+"/logs/memory/MEMORY.md", "- [Taxes](taxes.md)\n")
	warnings := []string{"projects/move.md is blocked", "MEMORY.md has broken links (1): taxes.md"}
	u.want(u.prompt(), warnings...)
	u.want(u.Run("watchdog", "doctor").Stdout, warnings...)

	u.Write("room/projects/move.md", "---\nstatus: done\n---\n")
	u.Write(u.Root+"/logs/memory/taxes.md", "")
	if text := u.prompt(); !strings.Contains(text, briefed) || strings.Contains(text, "warnings") {
		t.Errorf("got %q", text)
	}
}

func TestAFoldWithTooMuchToSayIsCutAndSaysSo(t *testing.T) {
	u := newUser(t, "room_budget = 50_000", `prompt = "HEARTBEAT.md"`)
	u.Write("HEARTBEAT.md", strings.Repeat("A long prompt.\n", 3000))
	u.Must("heartbeat", "arm")
	u.room("baton", strings.Repeat("A long letter.\n", 1000)+"Its last line.")
	u.Write("room/LIVE/todo.md", strings.Repeat("- 🙂🙂🙂\n", 5000))
	for i := range 60 {
		u.Write(fmt.Sprintf("room/SELF/a-note-with-a-rather-long-name-%d.md", i), "me")
	}
	u.want(u.hook("owner", "SessionStart", "compact"), briefed, "[End of the briefing]", "name-0.md", " more. They are in")
	var parts []string
	for part := range 4 {
		parts = append(parts, u.hook("owner", "SessionStart", "compact", "--part", strconv.Itoa(part+1)))
	}
	u.want(strings.Join(parts, "\n"), "five things", "Its last line.", "heartbeat prompt show brian", "part 4 of 4", "[The rest was cut.]")
	u.want(u.Run("watchdog", "doctor").Stdout, "8800 characters at most")
}

func TestVerbsFromManyProcessesAllLand(t *testing.T) {
	u := newUser(t)
	var running []*rig.Process
	for i := range 12 {
		id := strings.TrimSpace(u.room("owe", fmt.Sprint("debt ", i)))
		running = append(running, u.Start("heartbeat", "room", "done", id, "--receipt", "paid"), u.Start("heartbeat", "room", "owe", "new debt"))
	}
	for _, p := range running {
		u.want(p.Wait().String(), "exit status 0")
	}
	if page := u.Read("room/LIVE/owed.md"); strings.Count(page, "- [x]") != 12 || strings.Count(page, "- [ ]") != 12 {
		t.Errorf("the page holds:\n%s", page)
	}
}

func TestWithSeveralAgentsAVerbFindsItsOwn(t *testing.T) {
	u := newUser(t)
	other := u.Mkdir("other")
	u.Write(other+"/SELF/identity.md", "me")
	u.Must("heartbeat", "add", "other", "--harness", "claude-code", "--dir", other)
	u.want(u.room("init", "other"), "The room of other is "+other+".\n")
	from := func(dir string, args ...string) string {
		cmd := u.Command("heartbeat", append([]string{"room", "diary", "-"}, args...)...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader("a note")
		return u.StartCommand(cmd).Wait().String()
	}

	u.want(from(other+"/SELF"), other+"/LIVE/diary.md")
	u.want(from(other, "--agent", "brian"), u.Work+"/room/LIVE/diary.md")
	u.want(from(u.Root), "exit status 2", "--agent brian")
	u.Setenv("CLAUDE_CODE_SESSION_ID", "owner")
	u.want(from(other), u.Work+"/room/LIVE/diary.md")
}

func TestANoteIsAskedForAfterManyTurnsWithoutOneAndBeatsDoNotCount(t *testing.T) {
	u := newUser(t, `room_checks = ["checkpoint"]`)
	asks := func(turns int, prompt string) (n int) {
		for range turns {
			n += strings.Count(u.hook("owner", "UserPromptSubmit", prompt), "passed with no note")
		}
		return n
	}
	before := asks(9, "go on") + asks(3, "[heartbeat other silver-elk gen=1 n=1 key=0123456789ab]")
	u.room("lesson", "Count first")
	if before += asks(10, "go on"); before != 0 || asks(1, "go on") != 1 || asks(5, "go on") != 0 {
		t.Errorf("want one question, with the eleventh turn after the note; there were %d before", before)
	}
}

func TestAnIndexThatTheHarnessLoadsIsSearchedAndNotBriefed(t *testing.T) {
	u := newUser(t)
	u.hook("owner", "SessionStart", "resume")
	u.Write(u.Root+"/logs/memory/MEMORY.md", "- [Quince](quince.md)\n")
	u.Write(u.Root+"/logs/memory/quince.md", "Ripe in October\n")
	found := u.room("search", "when is it ripe?")
	u.room("init", "--dir", u.Root+"/logs/memory")
	if brief := u.room("brief"); !strings.Contains(found, "/logs/memory/quince.md:1-1 #") || strings.Contains(brief, "Quince") {
		t.Errorf("%s\n%s", found, brief)
	}
}

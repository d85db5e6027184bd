package claude

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

const ourMessage = "Wake up. [heartbeat brian amber-owl gen=1 n=1 key=0123456789ab]\nThe vault opens with swordfish today."

// with returns a row with some fields changed.
func with(row, fields object) object {
	row = maps.Clone(row)
	maps.Copy(row, fields)
	return row
}

func callRow(id, file string) object {
	row := replyRow(id, "tool_use", 1)
	row["message"].(object)["content"] = []object{{"type": "tool_use", "id": id, "name": "Read", "input": object{"file_path": file}}}
	return row
}

func userRow(text string) object {
	return object{"type": "user", "promptId": "ours", "timestamp": "2020-01-01T10:00:01Z", "message": object{"content": text}}
}

func refusalRow(reason, text string) object {
	return object{
		"type": "system", "subtype": "informational", "timestamp": "2020-01-01T10:00:01Z", "content": text,
		"promptSubmitEnding": object{"ending": object{"kind": "blocked_by_hook", "reason": reason}},
	}
}

// watch begins to watch the turn "ours", and returns a function that writes rows and reads on.
func (s *session) watch() func(rows ...object) tick.Progress { return s.watchFor(tick.Beat) }

func (s *session) watchFor(kind tick.Kind) func(rows ...object) tick.Progress {
	w := tick.Watch{ID: "ours", Kind: kind, Began: tick.Instant{Wall: time.Date(2020, 1, 1, 10, 0, 0, 500_000, time.UTC)}}
	w.Progress.Cursor = Harness{}.TurnCursor(s.site, s.decode(onPrompt, nil))
	return func(rows ...object) tick.Progress {
		if len(rows) > 0 {
			s.write(rows...)
		}
		w.Progress = Harness{}.ReadTurn(s.Context(), s.site, s.owner, w)
		return w.Progress
	}
}

func TestATurnHoldsOnlyItsOwnRecordsHoweverTheReadingIsCut(t *testing.T) {
	type outcome struct {
		replies            int
		over, cut, refused bool
		failure            tick.Reason
	}
	ours, other, reply, again := promptRow("ours"), promptRow("other"), replyRow("a", "end_turn", 1), replyRow("b", "end_turn", 1)
	old := object{"timestamp": "2020-01-01T09:59:59Z"}
	failed := with(reply, object{"isApiErrorMessage": true, "error": "server_error"})
	for title, c := range map[string]struct {
		rows []object
		want outcome
	}{
		"the end of the turn before": {[]object{with(other, old), with(reply, old), with(refusalRow("no", ""), old), ours}, outcome{}},
		"the history of a copy":      {[]object{with(ours, object{"turnPromptId": "first"}), with(reply, old), ours, again}, outcome{replies: 1}},
		"a later turn":               {[]object{ours, reply, other, again}, outcome{replies: 1, over: true}},
		"a turn without ours":        {[]object{other, reply}, outcome{over: true}},
		"a batch":                    {[]object{other, ours, other, reply}, outcome{replies: 1}},
		"a running turn":             {[]object{reply, other}, outcome{replies: 1, over: true}},
		"a continuation":             {[]object{ours, reply, userRow("Stop hook feedback"), again}, outcome{replies: 2}},
		"a compaction":               {[]object{ours, reply, with(userRow("summary"), object{"isCompactSummary": true}), again}, outcome{replies: 2}},
		"an empty reply":             {[]object{ours, userRow(emptyReply + ".]"), other}, outcome{replies: 1, over: true}},
		"an interruption":            {[]object{ours, userRow(interruption + "]"), other}, outcome{cut: true, over: true}},
		"an error":                   {[]object{ours, failed, other, again}, outcome{failure: tick.ServerError, over: true}},
		"an error that passes":       {[]object{ours, failed, again}, outcome{replies: 1}},
		"a refusal":                  {[]object{refusalRow("no", ""), reply}, outcome{refused: true}},
		"a refusal in a batch":       {[]object{other, refusalRow("no", ""), reply}, outcome{refused: true}},
		"a refusal of what follows":  {[]object{ours, refusalRow("no", ""), reply}, outcome{replies: 1}},
		"a refusal of the human":     {[]object{refusalRow("no", "no\n\nOriginal prompt: hello"), reply}, outcome{replies: 1}},
		"a stopped probe":            {[]object{refusalRow(probeNotice, probeNotice)}, outcome{}},
	} {
		for split := range c.rows {
			read := newWorld(t).start("one").watch()
			read(c.rows[:split]...)
			read(c.rows[split:]...)
			p := read()
			if got := (outcome{p.Replies, p.Over, p.Interrupted, p.Refusal != "", p.Error.Reason}); got != c.want {
				t.Errorf("%s, read after %d rows: %+v, want %+v", title, split, got, c.want)
			}
		}
	}
}

func TestAnOpenTurnCostsWhatItsEndIsSaidToCost(t *testing.T) {
	for _, joined := range []bool{false, true} {
		s := newWorld(t).start("one")
		s.write(promptRow("earlier"), replyRow("a", "end_turn", 1000))
		first := promptRow("ours")
		if joined {
			s.write(first, replyRow("human's", "tool_use", 1000))
			first = object{"type": "attachment", "timestamp": "2020-01-01T10:00:00Z", "attachment": object{"type": "queued_command", "prompt": ourMessage}}
		}
		read := s.watch()
		read(first, replyRow("b", "", 1))
		rows := []string{marshal(t, with(replyRow("old", "end_turn", 1000), object{"timestamp": "2020-01-01T09:00:00Z"}))}
		for _, output := range []int{100, 400} {
			rows = append(rows, marshal(t, replyRow("sub", "", output)))
			put(t, filepath.Join(subagentDir(s.owner.Address[keyLog]), "agent-1.jsonl"), strings.Join(rows, "\n")+"\n")
			read(replyRow("b", "tool_use", 20))
		}
		open := read(userRow(strings.Repeat("x", jsonl.MaxLine)), replyRow("c", "end_turn", 3))

		ended, _ := Harness{}.Usage(t.Context(), s.ending(onStop, "ours"))
		if want := (tick.Tokens{Input: 45, Cached: 300, Output: 423}); open.Tokens != want || ended.Tokens != want || open.Replies != 2 {
			t.Errorf("joined %v: while open %+v, and at the end %+v", joined, open, ended)
		}
	}
}

func TestWorkInOneLogDoesNotHideALoopInAnother(t *testing.T) {
	s := newWorld(t).start("one")
	read := s.watch()
	read(promptRow("ours"))
	var rows []string
	for _, id := range []string{"a", "b", "c"} {
		rows = append(rows, marshal(t, callRow(id, "same")))
		put(t, filepath.Join(subagentDir(s.owner.Address[keyLog]), "agent-1.jsonl"), strings.Join(rows, "\n")+"\n")
		read(callRow(id, id))
	}
	if run := read().Longest; run.Tool != "Read" || run.Calls != 3 {
		t.Errorf("the longest run is %+v", run)
	}
}

func TestAReplacedLogIsNotCountedAgain(t *testing.T) {
	s := newWorld(t).start("one")
	read := s.watch()
	read(promptRow("ours"), replyRow("a", "tool_use", 1), replyRow("b", "tool_use", 1))
	must(t, os.Remove(s.owner.Address[keyLog]))
	read()
	read(replyRow("a", "tool_use", 1))
	if p := read(replyRow("c", "end_turn", 1)); p.Replies != 3 {
		t.Errorf("got %+v", p)
	}
}

func promptHook(hook object) object {
	return object{"hooks": object{onPrompt: []object{{"hooks": []object{hook}}}}}
}

func TestARefusalNamesItsHookAndQuotesNoSecret(t *testing.T) {
	const command = "guard --token hunter2"
	s := newWorld(t).start("one")
	user := filepath.Join(s.config, "settings.json")
	put(t, user, marshal(t, promptHook(object{"command": command})))
	put(t, localSettings(s.site.Dir), marshal(t, promptHook(object{"command": "innocent"})))
	s.write(object{"type": "queue-operation", "operation": "enqueue", "content": ourMessage})

	said := "API_KEY=hunter2 forbids The vault opens with swordfish\n" + ourMessage
	got := s.watch()(refusalRow(said, "blocked by hook:\n["+command+"]: "+said)).Refusal
	if want := `a UserPromptSubmit hook stopped the message, saying "… forbids …"; fix or remove the hook ` + "`guard --token …` from " + user; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEveryLayerAndPluginIsSearchedForHooks(t *testing.T) {
	w := newWorld(t)
	s := w.start("one", "--settings", marshal(t, promptHook(object{"command": "flag"})), "--plugin-dir", "dev")
	must(t, hookFile(w.site).Add(hooks(w.site, "/bin/sh")))
	plugin := func(name string) string { return filepath.Join(w.config, "plugins", name) }
	for path, settings := range map[string]object{
		filepath.Join(w.config, "settings.json"):       with(promptHook(object{"url": "https://example.com/hunter2"}), object{"enabledPlugins": object{"on": true, "off": true}}),
		w.site.Dir + "/.claude/settings.json":          with(promptHook(object{"command": "background", "async": true}), object{"enabledPlugins": object{"off": false}}),
		plugin("installed_plugins.json"):               {"plugins": object{"on": []object{{"installPath": plugin("on")}}, "off": []object{{"installPath": plugin("off")}}}},
		plugin("on/hooks/hooks.json"):                  promptHook(object{"command": "usual"}),
		plugin("on/more.json"):                         promptHook(object{"command": "named", "args": []string{"file"}}),
		plugin("on/.claude-plugin/plugin.json"):        {"hooks": []string{"./more.json"}},
		plugin("off/hooks/hooks.json"):                 promptHook(object{"command": "disabled"}),
		w.site.Dir + "/dev/.claude-plugin/plugin.json": promptHook(object{"type": "prompt"}),
	} {
		put(t, path, marshal(t, settings))
	}
	got := strings.Join(Harness{}.PromptHooks(w.site, s.owner), "\n")
	want := "the hook `https://example.com/…` from " + w.config + "/settings.json\n" +
		"the hook `flag` from the --settings flag\n" +
		"the hook `named file` from the plugin on\n" +
		"the hook `usual` from the plugin on\n" +
		"the hook `type: prompt` from the plugin in dev"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

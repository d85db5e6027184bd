package claude

import (
	"testing"

	"github.com/heartbeat/heartbeat/tick"
)

func subagentRow(id string) object {
	return with(userRow("started"), object{"toolUseResult": object{"status": "async_launched", "agentId": id}})
}

func commandRow(id string) object {
	return with(userRow("started"), object{"toolUseResult": object{"backgroundTaskId": id}})
}

func notice(task string) string {
	return "<task-notification>\n<task-id>" + task + "</task-id>\n</task-notification>"
}

func noticeRow(turn, task string) object {
	return with(promptRow(turn), object{"message": object{"content": notice(task)}})
}

func TestATurnIsToldFromThoseThatItsTasksBegin(t *testing.T) {
	type outcome struct {
		replies       int
		tasks         string
		pending, over bool
	}
	ours, humans, reply, again := promptRow("ours"), promptRow("human's"), replyRow("a", "end_turn", 1), replyRow("b", "end_turn", 1)
	x, y, build := subagentRow("x"), subagentRow("y"), commandRow("build")
	report, follows := func(task string) object { return noticeRow("for "+task, task) }, noticeRow("ours", "build")
	slipped := object{"type": "attachment", "attachment": object{"type": "queued_command", "prompt": notice("x")}}
	for title, c := range map[string]struct {
		kind tick.Kind
		rows []object
		want outcome
	}{
		"no report yet":                 {tick.Job, []object{ours, x, reply}, outcome{1, "x", true, false}},
		"a report":                      {tick.Job, []object{ours, x, reply, report("x"), again}, outcome{2, "x", false, false}},
		"one report of two":             {tick.Job, []object{ours, x, y, reply, report("y"), again}, outcome{2, "x y", true, false}},
		"a report in mid-turn":          {tick.Job, []object{ours, x, slipped, reply}, outcome{1, "x", false, false}},
		"another turn's report":         {tick.Job, []object{ours, reply, report("x"), again}, outcome{1, "", false, true}},
		"the human comes first":         {tick.Job, []object{ours, x, reply, humans, build, again}, outcome{1, "x", true, true}},
		"a command is not waited for":   {tick.Job, []object{ours, build, reply, report("build"), again}, outcome{1, "build", false, true}},
		"a command ends during a wait":  {tick.Job, []object{ours, build, x, reply, report("build"), again}, outcome{2, "build x", true, false}},
		"a follow-up":                   {tick.FollowUp, []object{follows, commandRow("next"), reply}, outcome{1, "next", false, false}},
		"a follow-up of two tasks":      {tick.FollowUp, []object{follows, report("x"), reply}, outcome{1, "", false, false}},
		"a notice in the human's turn":  {tick.FollowUp, []object{slipped, reply}, outcome{over: true}},
		"a human's turn with that id":   {tick.FollowUp, []object{ours, slipped, reply}, outcome{over: true}},
		"a notice and a human's prompt": {tick.FollowUp, []object{follows, humans, reply}, outcome{over: true}},
	} {
		for split := range c.rows {
			read := newWorld(t).start("one").watchFor(c.kind)
			read(c.rows[:split]...)
			p := read(c.rows[split:]...)
			if got := (outcome{p.Replies, p.Tasks, p.Pending, p.Over}); got != c.want {
				t.Errorf("%s, read after %d rows: %+v, want %+v", title, split, got, c.want)
			}
		}
	}
}

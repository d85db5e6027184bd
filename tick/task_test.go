package tick

import (
	"fmt"
	"testing"
)

// leaveRunning plays a message whose turn starts some tasks, and ends without them.
func (b *bench) leaveRunning(tasks ...string) {
	stamp, now := b.sendRun(b.message("m-1"), nil), b.Now.Instant
	b.Admit(stamp, Owner{}, now)
	b.WatchTurn(stamp, "first", "", now)
	progress := Progress{Replies: 1}
	for _, task := range tasks {
		progress.Started(task)
	}
	b.YieldTurn(progress, "first", false, b.policy, now)
	b.EndTurn(Ending{Reply: "It is running."}, b.policy, now)
	b.TakeResults()
}

// followUp plays the turn that tells of a task's end, and returns what is kept of it.
func (b *bench) followUp(task, turn string, read Progress) []Result {
	now, end := b.Now.Instant, Ending{}
	b.EndTask(task, turn, "", now)
	if b.YieldTurn(read, turn, false, b.policy, now); b.OwnsReply(turn) {
		end.Reply = "It has failed."
	}
	b.EndTurn(end, b.policy, now)
	return b.TakeResults()
}

func TestOnlyTheEndOfOurOwnTaskBeginsAFollowUpAndOnlyOnce(t *testing.T) {
	b, replied := newBench().at(5), Progress{Replies: 1}
	b.leaveRunning("build", "lint", "fetch")
	if got := b.followUp("build", "second", replied); len(got) != 1 || got[0].Kind != FollowUp || got[0].Job != "m-1" {
		t.Errorf("got %+v", got)
	}
	for name, got := range map[string][]Result{
		"the same task again":    b.followUp("build", "third", replied),
		"a task of the human's":  b.followUp("theirs", "fourth", replied),
		"a turn of the human's":  b.followUp("lint", "fifth", Progress{Over: true}),
		"a log that is not seen": b.followUp("fetch", "sixth", Progress{Blind: true}),
	} {
		if got != nil {
			t.Errorf("%s: kept %+v", name, got)
		}
	}
}

func TestOnlyTheNewestTasksAreRemembered(t *testing.T) {
	b, tasks := newBench().at(5), make([]string, maxTasks+1)
	for i := range tasks {
		tasks[i] = fmt.Sprint(i)
	}
	b.leaveRunning(tasks...)
	if kept := b.Ledger.Tasks; len(kept) != maxTasks || kept[0].ID != "1" {
		t.Errorf("got %+v", kept)
	}
}

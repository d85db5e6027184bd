package tick

import (
	"slices"
	"strings"
	"time"
)

// FollowUp is the kind of a turn that no message began, but the end of a [Task].
const FollowUp Kind = "follow-up"

// A Task is a command or a subagent that one of our turns has started in the background.
// The harness tells the model when it ends, and what the model says then is often the
// real answer. It may be a server and never end, so no run waits for it.
type Task struct {
	ID string `json:"id"`
	// These are of the run whose turn started it, if it was a run's.
	Job       string        `json:"job,omitempty"`
	Forward   string        `json:"forward,omitempty"`
	TurnLimit time.Duration `json:"turn_limit_ns,omitempty"`
}

// maxTasks is how many tasks are remembered. Past that, the oldest is forgotten.
const maxTasks = 32

// Started adds a task that the turn has started.
func (p *Progress) Started(task string) {
	if !p.HasStarted(task) {
		p.Tasks = strings.Join(keepLast(append(strings.Fields(p.Tasks), task), maxTasks), " ")
	}
}

// HasStarted reports whether the turn has started a task.
func (p *Progress) HasStarted(task string) bool {
	return slices.Contains(strings.Fields(p.Tasks), task)
}

// noteTasks remembers the tasks that are new in a reading of the watched turn.
func (s *State) noteTasks(read Progress) {
	w := s.Turns.Watch
	for id := range strings.FieldsSeq(read.Tasks) {
		if w.Kind != Test && !w.Progress.HasStarted(id) && s.task(id) < 0 {
			s.Ledger.Tasks = keepLast(append(slices.Clip(s.Ledger.Tasks), Task{id, w.Job, w.Forward, w.TurnLimit}), maxTasks)
		}
	}
}

func (s *State) task(id string) int {
	return slices.IndexFunc(s.Ledger.Tasks, func(t Task) bool { return t.ID == id })
}

// EndTask records that the model is being told of a task's end, in the turn with this id.
// If the task is ours, that turn is followed, unless it is part of one that is followed
// already. Call [State.YieldTurn] first.
func (s *State) EndTask(task, id, cursor string, now Instant) {
	i := s.task(task)
	if i < 0 {
		return
	}
	t := s.Ledger.Tasks[i]
	s.Ledger.Tasks = slices.Delete(slices.Clone(s.Ledger.Tasks), i, i+1)
	if w := &s.Turns.Watch; !s.Watching() || w.Ended && !w.is(id) {
		*w = Watch{
			ID: id, Began: now, Active: now, Progress: Progress{Cursor: cursor},
			Kind: FollowUp, Job: t.Job, Forward: t.Forward, TurnLimit: t.TurnLimit,
		}
	}
}

// keepFollowUp makes a result of the reply that ends the watched turn.
func (s *State) keepFollowUp(end Ending, now Instant) {
	if w := s.Turns.Watch; end.Reply != "" && end.Error == nil {
		s.emit(Result{Time: now.Wall, Kind: FollowUp, Job: w.Job, Forward: w.Forward, Outcome: RunAnswered, Tokens: end.Cost, Reply: end.Reply})
	}
}

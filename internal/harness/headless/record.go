package headless

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A Record says who has the conversation now, or had it last. It is not synced, since
// it is about processes, and none outlasts a power cut.
type Record struct {
	Format int          `json:"format"`
	Holder tick.Session `json:"holder"`
	// Attached is set if the holder is the human's terminal program, and no runner.
	Attached bool `json:"attached,omitempty"`
	// Turn names the turn. All its processes inherit it; see [Record.Mark].
	Turn     string        `json:"turn,omitempty"`
	Began    time.Time     `json:"began"`
	Active   time.Time     `json:"active,omitzero"`
	Progress tick.Progress `json:"progress"`
	// Opening is set until the program has loaded the conversation.
	Opening bool `json:"opening,omitempty"`
	Ended   bool `json:"ended,omitempty"`
	// Lost is the id of a conversation that the program could not find.
	Lost string `json:"lost,omitempty"`
}

func recordFile(state string) string { return filepath.Join(state, "turn.json") }

// ReadRecord returns the zero value if there is none.
func ReadRecord(state string) (r Record) {
	if tick.ReadFile(recordFile(state), &r) != nil {
		return Record{}
	}
	return r
}

// Save replaces the record. Only its holder may.
func (r Record) Save(state string) error {
	r.Format = tick.Format
	data, err := json.Marshal(r)
	draft := recordFile(state) + ".new"
	if err == nil {
		err = os.WriteFile(draft, data, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, recordFile(state))
}

// Running reports whether the holder is still at work.
func (r Record) Running() bool {
	return r.Holder.PID != 0 && !r.Ended && !proc.Ended(r.Holder.PID, r.Holder.Started)
}

// markVar is the variable of [Record.Mark].
const markVar = "HEARTBEAT_TURN"

// Mark returns the variable by which the turn's processes are known, as KEY=value.
func (r Record) Mark() string { return markVar + "=" + r.Turn }

// IsCaller reports whether this process is a part of the turn that is open.
func (r Record) IsCaller() bool { return r.Turn != "" && os.Getenv(markVar) == r.Turn && r.Running() }

func (r Record) presence(agent string) (seen tick.Presence, held bool) {
	if r.Opening { // still a part of its delivery; as a turn, a program that hangs would be busy for ever
		return seen, r.Running()
	}
	seen = tick.Presence{Activity: tick.Working, Progress: r.Active}
	if r.Attached {
		seen = harness.Presence(tick.Obstructed, Attached, "`heartbeat attach %s` has the conversation open, in process %d; turns wait until you close it", agent, r.Holder.PID)
	}
	seen.Since = r.Began
	return seen, r.Running()
}

const claimPace = 20 * time.Millisecond

// Claim makes r the record, once no other holder is at work. Whoever waits here is next.
// If ctx ends first, the error is a [wake.BlockedError].
func (r Record) Claim(ctx context.Context, site harness.Site) error {
	lock := flock.New(filepath.Join(site.State, "turn.lock"))
	defer lock.Close()
	last := ReadRecord(site.State)
	locked, err := lock.TryLockContext(ctx, claimPace)
	if err != nil && ctx.Err() == nil {
		return err
	}
	if !locked || !clock.Poll(ctx, claimPace, func() bool { last = ReadRecord(site.State); return !last.Running() }) {
		return last.refusal(site.Agent)
	}
	last.Sweep()
	return r.Save(site.State)
}

// Sweep ends what is left of a turn whose runner was killed.
func (r Record) Sweep() {
	if r.Turn != "" && !r.Ended && !r.Running() {
		proc.KillMarked(r.Mark())
	}
}

func (r Record) refusal(agent string) *wake.BlockedError {
	if seen, _ := r.presence(agent); r.Attached {
		return harness.Blocked(seen.Reason, "%s", seen.Detail)
	}
	return harness.Blocked(tick.OpenTurn, "a turn is open; wait for it, or run `heartbeat interrupt %s`", agent)
}

// Retry has a conversation that was lost looked for again.
func Retry(state string) error {
	if r := ReadRecord(state); r.Lost == "" || r.Running() {
		return nil
	}
	return os.Remove(recordFile(state))
}

package inbox

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// The kinds of record that answer no message.
const (
	Told   tick.Kind = "tell"   // what the agent said with `heartbeat tell`
	Report tick.Kind = "report" // the daily report
)

// A Record is one line of the log of results.
type Record struct {
	Format int `json:"format"`
	// Seq rises with each record. It is near the time in microseconds, so that it
	// goes on rising after the log is lost.
	Seq int64 `json:"seq"`
	tick.Result
	// Quiet is set if the reply holds no news, and Repeat if it holds the same as the last.
	Quiet  bool `json:"quiet,omitempty"`
	Repeat bool `json:"repeat,omitempty"`
	// ForHuman is set if the reply is to go to the agent's channels.
	ForHuman bool `json:"for_human,omitempty"`
}

// Source names what the record is about: a job, a message's ID, or a kind such as "beat".
func (r Record) Source() string {
	return cmp.Or(r.Job, string(r.Kind))
}

// Results is the log of how runs ended, and of replies. Its size and age are bounded
// as the journal's are. Unlike the journal, it is synced, and decisions rest on it.
type Results struct{ Dir string }

func (l Results) lines() journal.Log { return journal.Log(l) }

// Append numbers records and adds them. With sync, they then outlast a power cut.
func (l Results) Append(records []Record, after int64, sync bool) error {
	var lines []byte
	for i := range records {
		r := &records[i]
		after = max(after+1, r.Time.UnixMicro())
		r.Format, r.Seq = tick.Format, after
		line, err := json.Marshal(r)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	if err := files.MakeDir(l.Dir, 0o700); err != nil {
		return err
	}
	return files.Explain(l.lines().AppendLines(lines, records[len(records)-1].Time, sync))
}

// Backward yields the records, newest first. A line that was torn by a crash is left out.
func (l Results) Backward() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		_ = l.lines().Backward(func(line []byte) (bool, error) { // Append reports a log that is out of reach
			var r Record
			return json.Unmarshal(line, &r) != nil || r.Seq == 0 || yield(r), nil
		})
	}
}

// Last returns the number of the last record, or 0.
func (l Results) Last() int64 {
	for r := range l.Backward() {
		return r.Seq
	}
	return 0
}

// After returns the records that follow the one with a number, oldest first.
func (l Results) After(seq int64) []Record {
	return l.while(func(r Record) bool { return r.Seq > seq })
}

// Since returns the records from a time on, oldest first.
func (l Results) Since(t time.Time) []Record {
	// The number stays ahead of a clock that was set back, so it tells where to stop.
	return slices.DeleteFunc(l.After(t.UnixMicro()-1), func(r Record) bool { return r.Time.Before(t) })
}

func (l Results) while(wanted func(Record) bool) (records []Record) {
	for r := range l.Backward() {
		if !wanted(r) {
			break
		}
		records = append(records, r)
	}
	slices.Reverse(records)
	return records
}

// Find returns the newest record from a time on that matches.
func (l Results) Find(since time.Time, matches func(Record) bool) (Record, bool) {
	for r := range l.Backward() {
		if r.Seq < since.UnixMicro() {
			break
		}
		if matches(r) {
			return r, true
		}
	}
	return Record{}, false
}

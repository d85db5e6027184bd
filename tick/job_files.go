package tick

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// A FileChange is a watched file that was made, changed or removed.
type FileChange struct {
	Name    string
	At      time.Time
	Removed bool
}

// An Echo is the time that the latest runs on files have taken. What changed in it
// may be the agent's own work, or mail that came meanwhile: nothing tells the two
// apart. So it gets further runs, but only a few.
type Echo struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Depth is that of the latest run.
	Depth int `json:"depth,omitempty"`
}

const (
	maxDepth = 3
	// Runs that follow each other within echoGap share an Echo, so that two jobs
	// cannot set each other off without end.
	echoGap = time.Minute
	// fileClockLag is how far a file's time may be behind the clock.
	fileClockLag = 20 * time.Millisecond
	// maxNamed is how many files one run names.
	maxNamed = 100
)

func (e *Echo) begin(depth int, now time.Time) {
	if now.Sub(e.To).Abs() > echoGap {
		e.From = now.Add(-fileClockLag)
	}
	e.To, e.Depth = now, depth
}

func (e Echo) covers(t time.Time) bool { return !t.Before(e.From) && !t.After(e.To) }

// FilesBusy reports whether a run on files is under way. Changes gather until it is over.
func (s *State) FilesBusy(now Instant) bool {
	_, busy := s.Inbox.Find(func(r Run) bool { return r.Trigger == ByFiles && r.Phase != RunWaiting })
	d, underWay := s.Delivering(now)
	return busy || underWay && d.Kind == Job
}

// FilesChanged queues a job for changes to its files, or adds them to its run that
// waits. It reports whether they are dealt with. If not, pass them again with the next.
func (s *State) FilesChanged(j JobPolicy, changes []FileChange, now Instant) (taken bool) {
	in := &s.Inbox
	var names []string
	depth := in.Echo.Depth + 1
	for _, c := range changes {
		switch own := in.Echo.covers(c.At); {
		case own && c.Removed: // putting a file away is how an agent is done with it
			continue
		case !own:
			depth = 0
		}
		if c.Removed {
			c.Name += " (removed)"
		}
		names = append(names, c.Name)
	}

	record := in.Jobs[j.Name]
	defer func() { in.putJob(j.Name, record) }()
	r, waits := in.waitingRun(j.Name)
	digest := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", names)))
	switch record.Held = false; {
	case len(names) == 0, depth > 1 && digest == record.Files: // the agent writes these in each run
		return true
	case waits:
		r.Depth, r.Gated = min(r.Depth, depth), r.Gated && r.News != ""
	case depth > maxDepth:
		record.Held = true
		return false
	default:
		r = in.add(Run{Job: j.Name, Trigger: ByFiles, Due: now.Wall, Expires: j.expiry(now.Wall), Depth: depth})
	}
	record.Files = digest
	r.Inherited = r.Inherited || !record.Inherited.IsZero() && slices.ContainsFunc(changes, func(c FileChange) bool { return c.Removed || c.At.Before(record.Inherited) })
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(r.Files, name) })
	named := min(len(names), maxNamed-len(r.Files))
	r.Files, r.MoreFiles = slices.Concat(r.Files, names[:named]), r.MoreFiles+len(names)-named
	in.put(r)
	return true
}

// Watched records why a job's files cannot be looked at, or with "" that they can.
func (s *State) Watched(job, trouble string) {
	record := s.Inbox.Jobs[job]
	record.Unwatchable = trouble
	s.Inbox.putJob(job, record)
}

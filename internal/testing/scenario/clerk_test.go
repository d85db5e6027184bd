package scenario

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A clerk is the oracle for the inbox. It keeps its own books of what was accepted,
// what the model read and answered, and what the human heard.
type clerk struct {
	*world
	owner *conversation

	zone         *time.Location
	hour, minute int
	due, wasDue  time.Time // of the daily job
	owed         bool      // it has been due, and no run has left since
	mergedAt     time.Time // the last time due that a run which was sent again stood in for

	orders   map[string]*order // by job and number, or by a message's ID
	news     map[string]int    // how often each reply that is news has been forwarded
	untold   map[spool.Subject]bool
	troubled map[spool.Subject]bool // by the last alert
	paused   bool
	occupied bool
	// well is since when nothing has been wrong, on the awake clock. It is 0 during a fault.
	well  time.Duration
	books books
}

// An order is a message, or a run of a job.
type order struct {
	notBefore time.Time
	also      string // what its last message said of the other runs that it stands for
	read      int    // by the model
	answered  bool
	cancelled bool
	outcome   tick.RunOutcome
}

type books struct{ daily, messages, answered, failed, missed, cancelled, repeats, forwarded int }

func (b *books) counts() []*int {
	return []*int{&b.daily, &b.messages, &b.answered, &b.failed, &b.missed, &b.cancelled, &b.repeats, &b.forwarded}
}

const dailyJob = "triage"

var standsFor = regexp.MustCompile(`stands for \D*\d+`)

// patience is how long a run may wait after all is well again: the longest wait after a
// limit, and then that after a lost delivery.
const patience = 2*time.Hour + 10*time.Minute

func orderKey(job string, n uint64) string {
	if strings.HasPrefix(job, "m-") {
		return job
	}
	return fmt.Sprint(job, " ", n)
}

// firstReading returns when the job is first due after t. A time that the clock repeats
// counts the first time, and one that it skips is read as if it had not.
func (c *clerk) firstReading(t time.Time) time.Time {
	for day := 0; ; day++ {
		local := t.In(c.zone)
		noon := time.Date(local.Year(), local.Month(), local.Day()+day, 12, 0, 0, 0, c.zone)
		wanted := time.Date(noon.Year(), noon.Month(), noon.Day(), c.hour, c.minute, 0, 0, time.UTC)
		reading := func(at time.Time) time.Time {
			_, offset := at.Zone()
			return at.Add(time.Duration(offset) * time.Second)
		}
		const step = 15 * time.Minute
		at := noon.Add(-14 * time.Hour)
		for reading(at.Add(step)).Before(wanted) {
			at = at.Add(step)
		}
		if at = at.Add(wanted.Sub(reading(at))); at.After(t) {
			return at
		}
	}
}

func (c *clerk) turnCalendar() {
	for !c.due.After(c.now.Wall) {
		c.owed, c.wasDue, c.due = !c.paused, c.due, c.firstReading(c.due)
	}
}

func (c *clerk) sent(to *conversation, m wake.Message) {
	if m.Stamp.Kind != tick.Job {
		return
	}
	c.turnCalendar()
	key := orderKey(m.Stamp.Prompt, m.Stamp.N)
	if c.orders[key] == nil && m.Stamp.Prompt == dailyJob {
		if !c.owed {
			c.fatalf("off schedule: the daily job left again, or before %s", c.due)
		}
		c.owed = false
		c.books.daily++
	}
	// A run that was lost on its way takes in one that has fallen due since, and says so.
	if o, also := c.order(key), standsFor.FindString(m.Text); m.Stamp.Prompt == dailyJob && also != o.also {
		c.mergedAt, o.also = c.wasDue, also
	}
	switch o := c.order(key); {
	case to != c.owner:
		c.fatalf("second owner: %s was sent to %s", key, to.ID)
	case c.paused, c.occupied, to.open != nil:
		c.fatalf("harm: %s was sent to a conversation that is paused, busy or in a dialog", key)
	case c.now.Wall.Before(o.notBefore):
		c.fatalf("early: %s is not due before %s", key, o.notBefore)
	case o.cancelled, o.answered, o.outcome != "":
		c.fatalf("sent again: %s had ended: %+v", key, *o)
	}
}

func (c *clerk) order(key string) *order {
	if c.orders[key] == nil {
		c.orders[key] = &order{}
	}
	return c.orders[key]
}

// works reports whether the model takes a turn for a run that it is to carry out.
func works(u *turn) bool {
	return u.stamp.Kind == tick.Job && !strings.Contains(u.text, "Do no work for it") && !strings.Contains(u.text, "stale")
}

func (c *clerk) arrived(in *conversation, u *turn, _ bool) {
	if !works(u) {
		return
	}
	key := orderKey(u.stamp.Prompt, u.stamp.N)
	switch o := c.order(key); {
	case in != c.owner:
		c.fatalf("second owner: %s was carried out in %s:\n%s", key, in.ID, u.text)
	case o.cancelled:
		c.fatalf("%s was cancelled, and carried out", key)
	case o.read > 0 && (o.answered || !strings.Contains(u.text, "may be a repeat")):
		c.fatalf("run twice: %s, unannounced", key)
	default:
		c.books.repeats += min(o.read, 1)
		o.read++
	}
}

// reply is the model's. Only a run brings news.
func (c *clerk) reply(u *turn) string {
	switch {
	case u.speaker == harness.Human:
		return "That stays between us."
	case !works(u) || u.stamp.N%3 == 0:
		return "**HEARTBEAT_OK**, nothing new."
	}
	return fmt.Sprint("News ", u.stamp.N)
}

func (c *clerk) ended(in *conversation, u *turn) {
	if !works(u) || u.err.Reason != "" {
		return
	}
	c.order(orderKey(u.stamp.Prompt, u.stamp.N)).answered = true
	if text := c.reply(u); strings.HasPrefix(text, "News") && in == c.owner {
		c.news[text] = 0
	}
}

func (*clerk) swallowed(*conversation, *turn) {}

func (c *clerk) raised(a alert.Alert) {
	if c.readResults(); a.Kind != alert.AllClear {
		delete(c.untold, a.Subject)
	}
	if a.Kind != alert.Notice {
		c.troubled[a.Subject] = a.Kind == alert.Trouble
	}
}

func (c *clerk) readResults() {
	for _, r := range c.newResults() {
		key := orderKey(r.Job, r.N)
		o := c.order(key)
		switch {
		case o.outcome != "":
			c.fatalf("ended twice: %s, as %s and %s", key, o.outcome, r.Outcome)
		case r.Outcome == tick.RunAnswered && !o.answered, o.answered && r.Outcome != tick.RunAnswered && r.Reason != tick.CutShort:
			c.fatalf("untrue record: %s is %s (%s), and the clerk has %+v", key, r.Outcome, r.Detail, *o)
		case r.Outcome == tick.RunCancelled && !o.cancelled && r.Trigger.IsMessage():
			c.fatalf("lost: %s was cancelled, and by nobody: %s", key, r.Detail)
		case r.Outcome == tick.RunMissed && r.Trigger.IsMessage() && r.Time.Before(o.notBefore.Add(day-2*time.Hour)):
			c.fatalf("lost: %s was given up on early", key)
		}
		o.outcome = r.Outcome
		if r.Reason == tick.CutShort {
			delete(c.news, fmt.Sprint("News ", r.N))
		}
		*map[tick.RunOutcome]*int{
			tick.RunAnswered: &c.books.answered, tick.RunFailed: &c.books.failed, tick.RunMissed: &c.books.missed, tick.RunCancelled: &c.books.cancelled,
		}[r.Outcome]++
		// The alert on a job that keeps failing, or is missed again, may stand for this run too.
		// A late run that fails is made up for by the next, if that comes within the hour.
		madeUp := r.Outcome == tick.RunFailed && r.Reason != tick.CutShort && c.due.Sub(r.Time) <= time.Hour
		if subject := spool.JobSubject(r.Job); r.Trigger.IsMessage() && r.IsSetback() {
			c.untold[spool.Messages] = true
		} else if r.Job == dailyJob && r.IsSetback() && !madeUp && !c.troubled[subject] && (r.Outcome == tick.RunMissed || !c.troubled[spool.Health]) {
			c.untold[subject] = true
		}
	}
}

func (c *clerk) settled() {
	c.turnCalendar()
	for _, e := range take(&c.entries) {
		if e.Event == journal.Incident && c.well > 0 && c.now.Awake-c.well > 2*patience {
			c.fatalf("false alarm: %s", e.Detail)
		}
	}
	for _, text := range take(&c.forwarded) {
		if times, isNews := c.news[text]; !isNews || times > 0 {
			c.fatalf("wrongly forwarded: %q", text)
		}
		c.news[text]++
		c.books.forwarded++
	}
	calm := c.well > 0 && c.now.Awake-c.well > patience
	if calm && c.owed && !c.mergedAt.Equal(c.wasDue) && c.now.Wall.Sub(c.wasDue) > time.Minute {
		c.fatalf("the daily job did not run at %s", c.wasDue)
	}
}

// balance closes the books on a time in which all has been well for long enough.
func (c *clerk) balance() {
	c.readResults()
	for key, o := range c.orders {
		if o.outcome == "" && c.now.Wall.Sub(o.notBefore) > time.Minute {
			c.fatalf("lost: %s has not ended: %+v", key, *o)
		} else if o.outcome != "" && len(c.owner.inbox) == 0 {
			delete(c.orders, key)
		}
	}
	for text, times := range c.news {
		if times == 0 {
			c.fatalf("unheard: %q never reached the human", text)
		}
	}
	for subject := range c.untold {
		c.fatalf("untold: the human never heard of a setback of %s", subject)
	}
	clear(c.news)
	c.alerts, c.told, c.pings = nil, nil, nil
}

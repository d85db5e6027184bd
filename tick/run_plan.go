package tick

import (
	"cmp"
	"fmt"
	"time"
)

// NextRun is [Next] for the inbox alone.
func NextRun(s State, p Policy, f Facts) (plan Plan) {
	now := f.Now.Wall
	for _, r := range s.Inbox.Runs {
		if r.Phase != RunWaiting || !now.Before(r.Expires) {
			continue
		}
		if why, until := s.runWaits(r, p, f); why.Reason != "" {
			plan.Until = soonest(plan.Until, until)
			continue
		}
		if why, until := s.inboxWaits(p, f); why.Reason != "" {
			return Plan{Problem: why, Until: until}
		}
		if plan, waits := s.unclaimed(r); waits {
			return plan
		}
		if j, _ := f.job(r.Job); j.HasGate && !r.Gated && r.Trigger != ByHand {
			return Plan{Action: RunJobGate, Run: r.N}
		}
		return Plan{Action: SendRun, Run: r.N}
	}
	return plan
}

// WhyWaits says what keeps a waiting run from leaving, and until when if that is known.
// The reason is empty if only the runs before it do.
func WhyWaits(s State, p Policy, f Facts, r Run) (why Problem, until time.Time) {
	if why, until = s.runWaits(r, p, f); why.Reason != "" {
		return why, until
	}
	why, _ = s.inboxWaits(p, f)
	return why, time.Time{}
}

// runWaits returns what holds back this run and no other, and when to ask again.
func (s *State) runWaits(r Run, p Policy, f Facts) (Problem, time.Time) {
	now := f.Now.Instant
	j, isJob := f.job(r.Job)
	if r.Reminder && r.Due.After(now.Wall) {
		return Problem{NotDue, "it is due " + p.clock(r.Due)}, r.Due
	}
	if end := s.routeEnd(r.Backoff, now); end.After(now.Wall) {
		return r.Backoff.Problem, end
	}
	if isJob && j.Schedule == nil {
		return Problem{BadJob, "the job's settings cannot be used"}, time.Time{}
	}
	if isJob && s.Inbox.Count(func(other Run) bool { return other.Job == r.Job && other.Phase != RunWaiting }) > 0 {
		return Problem{Outstanding, "the job's last run has not ended"}, time.Time{}
	}
	if r.Trigger == ByHand || r.Trigger == BySend {
		return Problem{}, time.Time{}
	}
	if isJob && j.Schedule.Opens(now.Wall).After(now.Wall) {
		return Problem{NotDue, "it is outside the job's hours"}, j.Schedule.Opens(now.Wall)
	}

	day := now.Wall.In(cmp.Or(p.Zone, time.UTC))
	midnight := later(time.Date(day.Year(), day.Month(), day.Day()+1, 0, 0, 0, 0, day.Location()), now.Wall.Add(time.Minute))
	if used := s.Inbox.Jobs[r.Job].SpentToday(p, now).Total(); j.DailyTokens > 0 && used >= j.DailyTokens {
		return Problem{TokenCap, fmt.Sprintf("the job has used %d tokens today, and its daily_tokens is %d", used, j.DailyTokens)}, midnight
	}
	if used := s.SpentToday(p, now).Total(); p.DailyTokens > 0 && used >= p.DailyTokens {
		return Problem{TokenCap, fmt.Sprintf("the agent has used %d tokens today, and daily_tokens is %d", used, p.DailyTokens)}, midnight
	}
	return Problem{}, time.Time{}
}

// A turn ends a moment after its last hook, with no event. So the look that follows
// the hook is soon, and the others are at a pace that the sender hardly notices.
const quickLook, slowLook = 200 * time.Millisecond, 2 * time.Second

// inboxWaits returns what holds back every run, and when to ask again.
func (s *State) inboxWaits(p Policy, f Facts) (Problem, time.Time) {
	in, now, w := &s.Inbox, f.Now.Instant, s.Turns.Watch
	look := now.Wall.Add(min(p.Poll(), slowLook))
	if w.Ended && now.Since(w.Active) < slowLook {
		look = now.Wall.Add(quickLook)
	}
	if j, idle := s.idle(f.Presence, now); idle {
		return Problem{cmp.Or(j.Reason, LeftBehind), j.Detail}, j.Review
	}
	if why, blocked := f.Obstacle(); blocked && (f.Presence.Occupied() || f.Presence.Activity == Unseen) {
		return why, now.Wall.Add(p.Poll())
	} else if blocked {
		return why, time.Time{}
	}
	if awake := p.awake(f.Now); awake.After(now.Wall) {
		return Problem{NotDue, "the machine has only just woken"}, awake
	}
	if end := in.Limit.end(now); end.After(now.Wall) {
		return in.Limit.Problem, end
	}
	if lifts := s.RetryAt(); lifts.After(now.Wall) && !s.requested(CauseRetry) {
		return s.Ledger.Failure.Problem, lifts.Add(p.Settle() / 4)
	}
	if end := s.routeEnd(in.Route, now); end.After(now.Wall) {
		return in.Route.Problem, end
	}
	if d, underWay := s.Delivering(now); underWay {
		return Problem{SlowDelivery, d.String() + " is being delivered"}, look
	}
	if yielded := s.Deliveries.Yielded; !yielded.IsZero() && now.Since(yielded) < yieldTime {
		return Problem{SlowDelivery, "another sender has the route"}, now.Place(yielded).Add(yieldTime)
	}
	if f.Presence.Activity == Working || s.Watching() && !w.Ended {
		return Problem{OpenTurn, "a turn is open"}, look
	}
	// Two messages that arrive together share a turn, and nobody can say whose the reply is.
	beatIsOut := s.Lost() > 0 && now.Since(s.Ledger.Sent.At) < p.Settle()/2
	if !f.Detached && (beatIsOut || in.Count(Run.isOut) > 0) {
		return Problem{Outstanding, "an earlier message is on its way"}, look
	}
	return Problem{}, time.Time{}
}

// leavesRoomForRun returns until when a beat keeps clear of a run that has just left.
func (s *State) leavesRoomForRun(p Policy, f Facts) time.Time {
	if r, found := s.Inbox.Find(func(r Run) bool { return r.Phase != RunWaiting }); found && !f.Detached {
		return f.Now.Place(r.Sent).Add(p.Settle() / 2)
	}
	return time.Time{}
}

// goesFirst reports whether a run has waited through a beat. The two then take turns,
// so that neither a full inbox nor a short cadence starves the other.
func (s *State) goesFirst(r Run, now Instant) bool {
	beat := now.latest(s.Ledger.Sent.At, s.Ledger.Excused)
	return now.Follows(beat, s.Inbox.Sent) && r.Due.Before(now.Place(beat))
}

// BeginJobGate is [State.BeginGate] for a run.
func (s *State) BeginJobGate(r Run, sender Session, timeout time.Duration, now Instant) {
	s.BeginDelivery(Stamp{Kind: Job, N: r.N}, sender, timeout, now)
}

// EndJobGate frees the route, and takes in the gate's answer, its output and what may
// be wrong with it. With [GateUnasked], it is run again.
func (s *State) EndJobGate(n uint64, answer Gate, news, trouble string, p Policy, now Instant) {
	if s.Deliveries.Current.Of(Stamp{Kind: Job, N: n}) {
		s.freeRoute(now)
	}
	r, open := s.Inbox.Run(n)
	if record, kept := s.Inbox.Jobs[r.Job]; kept {
		record.GateError = trouble
		s.Inbox.putJob(r.Job, record)
	}
	switch {
	case !open || answer == GateUnasked:
	case answer == GateShut && r.Trigger != ByHand:
		s.Cancel(r, Problem{NothingToDo, "the gate found nothing to do"}, p, now)
	default:
		r.Gated, r.News = true, news
		s.Inbox.put(r)
	}
}

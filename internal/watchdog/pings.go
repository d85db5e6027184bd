package watchdog

import (
	"cmp"
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// pings is what an agent's dead-man's switch was last told.
type pings struct {
	proof  tick.Instant // the last beat that was reported
	at     tick.Instant // the last success
	failed bool
}

func (e *escalation) pingFailure(detail string) {
	j := e.view.Judgement
	e.pings.failed = true
	e.Ping(e.agent.Settings.Ping, false, fmt.Sprintf("%s (%s): %s", j.Verdict, j.Reason, detail))
}

// ping keeps the dead-man's switch in step with the verdict, and returns when it must
// next be pinged with no beat to report. The switch knows nothing of gates, hours and
// long turns, and would take each for death.
func (e *escalation) ping() (next time.Time) {
	v, url, policy := e.view, e.agent.Settings.Ping, e.agent.Policy()
	j, s, now := v.Judgement, &v.State, v.Now.Instant
	if url == "" {
		return next
	}
	if j.Urgent && !e.Incident.Alerted.IsZero() && !e.pings.failed {
		e.pingFailure(j.Detail)
	}
	if j.Urgent || j.Verdict == tick.Failing {
		return next
	}

	proof := s.Proven()
	spared := now.Follows(s.Ledger.Excused, s.Tick.At) && j.Verdict != tick.Late
	if spared {
		proof = s.Ledger.Excused
	}
	well := j.Verdict == tick.Alive || j.Verdict == tick.Busy || j.Verdict == tick.Starting && spared
	// By then a beat that is missing has made the verdict late.
	quiet := policy.Schedule.Cadence() + policy.Settle()
	if now.Follows(proof, e.pings.proof) || well && !proof.IsZero() && e.pings.failed || well && now.Age(e.pings.at) >= quiet {
		e.pings = pings{proof: cmp.Or(proof, e.pings.proof), at: now}
		e.Ping(url, true, fmt.Sprintf("generation %d, beat %d", s.Tick.Generation, s.Tick.N))
	}
	if well {
		next = now.Place(e.pings.at).Add(quiet)
	}
	return next
}

package claude

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A rest is the time after the background service has stopped a job for being idle.
// No hook runs, and the job's record is the same as after `claude stop`, so only the
// service's log tells of it.
type rest struct {
	job   string
	ended time.Time // when the service started the job again, if it has
}

// restOf reports whether owner is a job at rest, or on its way back from one. It is
// not if starting it again might widen its permissions.
func restOf(owner tick.Owner, now time.Time) (rest, bool) {
	if owner.PID == 0 || !proc.Ended(owner.PID, owner.Started) {
		return rest{}, false
	}
	j, isJob := jobToRespawn(owner)
	if !isJob {
		return rest{}, false
	}
	r, ok := lastRest(configDir(owner.Address), j.id)
	if !ok || !r.ended.IsZero() && !clock.Within(now, r.ended, restartTime) {
		return rest{}, false
	}
	return r, checkRespawn(owner, j) == nil
}

// lastRest reads the service's log backwards, in which a rest looks like this:
//
//	[2026-12-29T11:31:39.722Z] [bg] bg retire 9f68d6c0: idle-prompt, idle 61m
//	[2026-12-29T11:31:39.754Z] [bg] bg settled 9f68d6c0 (done)
//	[2026-12-29T12:00:02.449Z] [bg] bg spawned 9f68d6c0 (fleet)
//
// A job that has ended or been started again since then is not at rest.
func lastRest(config, job string) (rest, bool) {
	r, settled := rest{job: job}, false
	for line := range jsonl.Tail(filepath.Join(config, "daemon.log"), shortScan) {
		var stamp, event, id string
		if _, err := fmt.Sscanf(string(line), "%s [bg] bg %s %s", &stamp, &event, &id); err != nil || strings.TrimSuffix(id, ":") != job {
			continue
		}
		switch event {
		case "retire":
			return r, true
		case "settled":
			if !strings.HasSuffix(string(line), "(done)") {
				return rest{}, false
			}
			settled = true
		case "spawned", "claimed-spare":
			at, err := time.Parse("["+time.RFC3339+"]", stamp)
			if err != nil || settled || !r.ended.IsZero() {
				return rest{}, false
			}
			r.ended = at
		}
	}
	return rest{}, false
}

// holder returns the process that has taken the conversation up again.
func (r rest) holder(owner tick.Owner) (status, bool) {
	live, _ := liveStatuses(configDir(owner.Address)) // then none is known to have
	for _, s := range live {
		if s.Job == r.job && s.holds(owner.ID) {
			return s, true
		}
	}
	return status{}, false
}

func (r rest) observe(owner tick.Owner) harness.Observation {
	seen := harness.Observation{Presence: harness.Presence(tick.Idle, harness.Resting,
		"Claude Code has stopped the idle background job %s, and the next message starts it again", r.job)}
	if s, ok := r.holder(owner); ok {
		seen.MovedTo = new(s.successor(owner))
	} else if !r.ended.IsZero() {
		seen.Presence = harness.InTransition(r.ended, "Claude Code is starting")
	}
	return seen
}

// A respawn is the route into a job at rest. It starts the job, and then takes the
// route that the new process offers.
type respawn struct {
	site  harness.Site
	owner tick.Owner
}

func (respawn) Name() string { return "respawn" }

func (r respawn) Send(ctx context.Context, m wake.Message) error {
	s, err := r.start(ctx)
	if err != nil {
		return err
	}
	route, block := chooseRoute(ctx, r.site, s.successor(r.owner), s)
	if block != nil {
		return block
	}
	return route.Send(ctx, m)
}

// start returns once the job can take a message. It leaves alone a job that is already
// on its way back, because `claude respawn` would cut its turn short.
func (r respawn) start(ctx context.Context) (status, error) {
	at, resting := restOf(r.owner, time.Now())
	if !resting {
		return status{}, harness.Blocked(tick.ProcessEnded, "the process of %s has ended; resume the conversation", r.owner.Session)
	}
	log := filepath.Join(r.site.State, "revive.log")
	if _, running := at.holder(r.owner); !running && at.ended.IsZero() {
		cmd, err := claudeCommand(r.site, r.owner, "respawn", at.job)
		if err == nil {
			_, err = command.Detach(cmd, log)
		}
		if err != nil {
			return status{}, err
		}
	}

	const interval = 100 * time.Millisecond
	for began := time.Now(); time.Since(began) < restartTime; {
		// The start hook installs the doorbell, which may be the only safe route.
		if s, ok := at.holder(r.owner); ok && s.State != "" && bellDirOf(r.site, s.process.Session(s.Session)).installed() {
			return s, nil
		}
		if !clock.Sleep(ctx, interval) {
			return status{}, ctx.Err()
		}
	}
	return status{}, fault.New("the background job %s did not start again, or ran no hook", at.job).Try("see %s", log)
}

package statustest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/incident"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// cadence is the default one.
const cadence = 30 * time.Minute

// A Story is one agent's life so far. A method that takes a duration goes on
// until that long before the present.
type Story struct {
	home  Home
	agent *agent.Agent
	end   tick.Instant
	ago   time.Duration
	last  tick.Stamp // of the last beat sent
}

// Add begins the story of an agent, some time ago, in a session.
func (h Home) Add(name, session string, ago time.Duration) *Story {
	h.tb.Helper()
	h.Write("agents/"+name+".md", "The secret orders of "+name)
	h.Write("agents/"+name+".toml", "harness = 'command'\ndeliver = ['true']\ndir = '"+h.Home.Agents()+"'\nprompt = '"+name+".md'\n")
	// Each agent has its own phase, and none has a beat due for some minutes.
	s := &Story{home: h, end: tick.Now(), ago: ago + time.Duration(2+name[len(name)-1]%19)*time.Minute}
	past := registry(h.Home, func() tick.Instant { return s.end.Add(-s.ago) })

	var err error
	s.agent, err = past.Open(name)
	h.must(err)
	_, err = s.agent.Arm(h.tb.Context(), agent.Arming{Owner: owner(session), Fresh: true})
	h.must(err)
	return s
}

func owner(session string) *tick.Owner { return &tick.Owner{Session: tick.Session{ID: session}} }

func (s *Story) update(change func(*agent.Txn)) *Story {
	_, err := s.agent.Update(s.home.tb.Context(), func(t *agent.Txn) error { change(t); return nil })
	s.home.must(err)
	return s
}

// due moves on to the next beat, unless that is past the limit.
func (s *Story) due(until time.Duration) bool {
	if s.ago-cadence < until {
		return false
	}
	s.ago -= cadence
	return true
}

func (s *Story) send(t *agent.Txn) {
	t.Did(tick.Plan{Action: tick.SendBeat}, s.agent.Policy(), tick.Facts{Now: s.agent.Now()})
	s.last = t.Issue(tick.Beat, t.Now)
	t.Note(journal.Entry{Event: journal.Beat, N: s.last.N, Session: t.Lease.Owner.ID})
}

func (s *Story) beat(failure *tick.Problem) *Story {
	return s.update(func(t *agent.Txn) {
		s.send(t)
		t.Receive(s.last, t.Lease.Owner, t.Now)
		var cost *tick.Tokens
		if size := int64(s.agent.Name[0]%7+2) * int64(3+s.last.N/40*5%7); failure == nil {
			cost = &tick.Tokens{Input: 3 * size, Cached: 40 * size, Output: size}
		}
		end := tick.Ending{Cost: cost}
		if failure != nil {
			end.Error = &tick.TurnError{Problem: *failure}
		}
		t.EndTurn(end)
	})
}

// Beats has every beat arrive and be answered.
func (s *Story) Beats(until time.Duration) *Story {
	for s.due(until) {
		s.beat(nil)
	}
	return s
}

// Fails has every beat arrive and its turn fail, up to the present.
func (s *Story) Fails(reason tick.Reason, detail string) *Story {
	for s.due(0) {
		s.beat(&tick.Problem{Reason: reason, Detail: detail})
	}
	return s
}

// AnswersNothing has every beat arrive and get an empty reply, up to the present.
func (s *Story) AnswersNothing() *Story {
	for s.due(0) {
		s.update(func(t *agent.Txn) {
			s.send(t)
			t.Receive(s.last, t.Lease.Owner, t.Now)
			t.EndTurn(tick.Ending{Empty: true})
		})
	}
	return s
}

// Loses has beats sent that never arrive, and the watchdog wake and then alert.
func (s *Story) Loses(until time.Duration) *Story {
	var watch incident.Record
	did := func(action wake.Action, event journal.Event) {
		watch.Did(action, tick.Judgement{Verdict: tick.Stale, Problem: tick.Problem{Reason: tick.NotArrived}}, s.agent.Now().Instant)
		s.agent.Log(journal.Entry{Event: event, Reason: tick.NotArrived})
		s.home.must(incident.Save(s.agent.Folder, watch))
	}
	for lost := 1; s.due(until); lost++ {
		s.update(s.send)
		switch lost {
		case 3:
			did(wake.Open, journal.Incident)
			did(wake.Wake, journal.Wake)
		case 4:
			did(wake.Wake, journal.Wake)
		case 5:
			did(wake.Alert, journal.Alert)
		}
	}
	return s
}

// Delivered has a channel accept the open incident's alert, as soon as it was raised.
func (s *Story) Delivered() *Story {
	watch, err := incident.Load(s.agent.Folder)
	s.home.must(err)
	s.home.must(spool.New(s.home.Home.Alerts()).Update(s.agent.Name, func(q *spool.Queue) {
		q.Finished = map[string]time.Time{watch.AlertID(): watch.Incident.Alerted.Wall}
		q.Delivered = maps.Clone(q.Finished)
	}))
	return s
}

// Recovers closes the incident.
func (s *Story) Recovers() *Story {
	s.beat(nil).agent.Log(journal.Entry{Event: journal.Recovered})
	s.agent.Log(journal.Entry{Event: journal.Alert, Detail: "all-clear: a beat has arrived"})
	s.home.must(incident.Remove(s.agent.Folder))
	return s
}

// Sleeps has the machine sleep.
func (s *Story) Sleeps(until time.Duration) *Story {
	s.ago -= (s.ago - until).Truncate(cadence)
	s.agent.Log(journal.Entry{Event: journal.Sleep, Reason: "asleep"})
	return s.beat(nil)
}

// Pauses has the user pause the agent.
func (s *Story) Pauses() *Story {
	s.home.must(manage.Pause(s.home.tb.Context(), s.agent, 0))
	return s
}

// Forks hands the heartbeat to another session.
func (s *Story) Forks(session string) *Story {
	_, err := s.agent.Arm(s.home.tb.Context(), agent.Arming{Owner: owner(session)})
	s.home.must(err)
	return s
}

// Strays is [Story.Beats], while another session gets a beat of the last generation.
func (s *Story) Strays(session string, until time.Duration) *Story {
	for old := s.last; s.due(until); {
		s.beat(nil).update(func(t *agent.Txn) { t.Receive(old, *owner(session), t.Now) })
	}
	return s
}

// HasJob ends the story with a new job, which has not run yet.
func (s *Story) HasJob(name, cron string) {
	path := "agents/" + s.agent.Name + ".toml"
	settings, err := os.ReadFile(filepath.Join(string(s.home.Home), path))
	s.home.must(err)
	s.home.Write(path, fmt.Sprintf("%s[[job]]\nname = %q\ncron = %q\ntext = 'The secret task'\n", settings, name, cron))
}

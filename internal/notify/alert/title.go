package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/tick"
)

// The reasons that only alerts have.
const (
	HomeGone   tick.Reason = "home-gone"
	Removed    tick.Reason = "removed"
	JobRemoved tick.Reason = "job-removed"
	TookOver   tick.Reason = "takeover"
)

// A predicate ends a sentence about one agent, and about several.
type predicate struct{ one, many string }

func is(state string) predicate  { return predicate{"is " + state, "are " + state} }
func has(state string) predicate { return predicate{"has " + state, "have " + state} }

var needsAttention = predicate{"needs attention", "need attention"}

// byReason holds what the verdict alone would not say: a busy agent, or one with a
// notice, is mostly a healthy one.
var byReason = map[tick.Reason]predicate{
	tick.Looping:     is("repeating one tool call"),
	tick.Overrun:     is("taking too long over a turn"),
	tick.Unanswered:  is("getting beats that the model does not answer"),
	tick.Stuck:       is("stuck in a turn"),
	tick.TokenCap:    has("used up the day's tokens"),
	tick.NoMachine:   has("lost the machine that ran it"),
	TookOver:         has("taken over from another machine"),
	tick.LeftBehind:  has("messages that it will not get"),
	HomeGone:         has("stopped watching"),
	tick.BadSettings: has("settings that cannot be used"),
}

var clusterTroubles = map[tick.Reason]string{
	spool.NameTaken: "has found two machines of that name",
	spool.NotShared: "runs an agent that another machine runs too",
}

// predicate says how the alert's agent stands.
func (a Alert) predicate() predicate {
	switch {
	case a.Subject == spool.AgentFile && a.Kind == AllClear:
		return is("watched again")
	case a.Subject == spool.AgentFile:
		return is("no longer watched")
	case a.Reason == Removed:
		return has("been removed")
	case a.Subject.IsWork():
		return a.workPredicate()
	case a.Kind == AllClear && tick.Verdict(a.Verdict) == tick.Standby:
		return has("become a standby for another machine")
	case a.Kind == AllClear:
		return has("recovered")
	case a.Kind == Notice && slices.Contains([]tick.Reason{tick.OldGeneration, tick.WrongOwner, tick.Replay, tick.BadKey}, a.Reason):
		return has("a stale branch")
	case a.Kind == Notice && a.Reason == tick.Looping: // the turn is over, or it would be a trouble
		return predicate{"had a turn that looped", "had turns that looped"}
	case a.Kind == Notice && a.Reason == tick.Overrun:
		return predicate{"had a turn that took too long", "had turns that took too long"}
	}
	if p, ok := byReason[a.Reason]; ok {
		return p
	}
	switch verdict := tick.Verdict(a.Verdict); {
	case a.Kind == Notice && a.Reason != "":
		return has("a warning: " + string(a.Reason))
	case a.Kind == Notice || verdict == "" || verdict == tick.Alive:
		return needsAttention
	case verdict == tick.Unknown:
		return predicate{"cannot be checked", "cannot be checked"}
	case verdict == tick.Busy:
		return is("too busy to take a beat")
	}
	return is(a.Verdict)
}

// workPredicate is [Alert.predicate] for an alert about a job or a message.
func (a Alert) workPredicate() predicate {
	job := "the job " + cmp.Or(a.Job, "with no name")
	both := func(text string) predicate { return predicate{text, text} }
	switch messages := !a.Subject.IsJob(); {
	case messages && a.Kind == AllClear:
		return has("no more messages held up")
	case messages && a.Kind == Trouble:
		return is("not getting messages")
	case messages:
		return both("did not answer a message")
	case a.Reason == JobRemoved:
		return has("had " + job + " removed")
	case a.Kind == AllClear:
		return has(job + " in order again")
	case a.Reason == tick.JobMissed:
		return both("missed " + job)
	case a.Reason == tick.JobFailing:
		return predicate{"keeps failing at " + job, "keep failing at " + job}
	case a.Reason == tick.BadJob:
		return both("cannot run " + job)
	}
	return both("did not finish " + job)
}

// Title returns a plain sentence about the alert's subject, which fits on a lock screen.
func (a Alert) Title() string {
	where := " on " + host()
	about := func(subject, trouble, mended string) string {
		if a.Kind == AllClear {
			trouble = mended
		}
		return oneLine(subject + where + " " + trouble)
	}
	state := "is down"
	if strings.HasSuffix(string(a.Reason), "-frozen") {
		state = "is frozen"
	}
	switch a.subject() {
	case spool.Scheduler:
		return about("The scheduler", state, "is running again")
	case spool.Watchdog:
		return about("The watchdog", state, "is running again")
	case spool.ConfigFile:
		return about("config.toml", "cannot be used", "is in use again")
	case spool.AgentsFolder:
		return about("The folder of agents", "cannot be read", "can be read again")
	case spool.Cluster:
		return about("The watchdog", cmp.Or(clusterTroubles[a.Reason], "cannot take part in its cluster"), "has no more trouble with a cluster")
	default:
	}
	if machine, ok := a.Subject.Machine(); ok {
		if where = ""; a.Reason == spool.Forgotten {
			return about("The machine "+machine, "", "has been forgotten")
		}
		return about("The machine "+machine, "is lost", "is back")
	}
	name := cmp.Or(a.Agent, "Heartbeat")
	if a.Kind == Reply {
		return oneLine(a.replyTitle())
	}
	if a.Kind == Test {
		return oneLine("Test alert for " + name + where)
	}
	return about(name, a.predicate().one, a.predicate().one)
}

// subject also knows the first release's alerts about a daemon, which stand under
// the name of an agent.
func (a Alert) subject() spool.Subject {
	for _, daemon := range []spool.Subject{spool.Scheduler, spool.Watchdog} {
		if a.Subject == spool.Health && a.Verdict == "" && strings.Contains(a.Detail, string(daemon)+" run` is ") {
			return daemon
		}
	}
	return a.Subject
}

// Title is that of the one alert, or else counts the agents.
func (m Message) Title() string {
	names, p := agentsOf(m.Alerts), m.Alerts[0].predicate()
	if len(m.Alerts) == 1 {
		return m.Alerts[0].Title()
	}
	if slices.ContainsFunc(m.Alerts, func(a Alert) bool { return a.predicate() != p }) {
		if p = needsAttention; m.Kind() == AllClear {
			p = has("troubles that are over")
		}
	}
	if len(names) == 1 {
		return oneLine(names[0] + " on " + host() + " " + p.one)
	}
	return oneLine(fmt.Sprintf("%d agents on %s %s", len(names), host(), p.many))
}

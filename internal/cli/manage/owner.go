package manage

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness/headless"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/delivery"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// A Claim names a conversation on the command line. Either part may be missing.
type Claim struct {
	Session string
	PID     int
}

// Identify returns the session that the claim names, taken at its word.
func (c Claim) Identify() (tick.Session, error) {
	if len(c.Session) > maxSessionID {
		return tick.Session{}, fault.Usage("--session is longer than %d bytes", maxSessionID)
	}
	s := tick.Session{ID: c.Session, PID: c.PID}
	if c.PID != 0 {
		info, err := proc.Lookup(c.PID)
		if err != nil {
			return s, fault.Usage("--pid %d: %w", c.PID, err).Try("name the agent's own, running, process")
		}
		s.Started = info.Started
	}
	return s, nil
}

// maxSessionID keeps the state files small whatever a caller passes.
const maxSessionID = 256

// resolve returns the conversation that the claim names, or nil if it is empty.
func (c Claim) resolve(ctx context.Context, a *agent.Agent) (*tick.Owner, error) {
	if c == (Claim{}) {
		return nil, nil
	}
	if c.Session == "" { // only --session changes the owner
		lease, _ := a.Store.Lease()
		c.Session = lease.Owner.ID
	}
	claimed, err := c.Identify()
	finder, hosted := a.Harness.(harness.Finder)
	if err != nil || !hosted {
		return &tick.Owner{Session: claimed}, err
	}

	live, err := finder.Conversations(ctx, a.Site())
	if err != nil {
		return nil, err
	}
	matches := slices.DeleteFunc(slices.Clone(live), func(o tick.Owner) bool {
		return !strings.HasPrefix(o.ID, c.Session) || c.PID != 0 && o.PID != c.PID
	})
	switch {
	case len(matches) == 1:
		return &matches[0], nil
	case len(matches) > 1:
		return nil, several(a, matches)
	case c.Session == "":
		return nil, fault.Usage("process %d is not a conversation in %s", c.PID, a.Settings.Dir)
	}
	// It may be one that cannot be listed, or that is about to be resumed.
	return &tick.Owner{Session: claimed}, nil
}

// obviousOwner returns the conversation that we were run from, else the only
// one in the agent's folder, else nil.
func obviousOwner(ctx context.Context, a *agent.Agent) (*tick.Owner, error) {
	finder, ok := a.Harness.(harness.Finder)
	if !ok {
		return nil, nil
	}
	live, err := finder.Conversations(ctx, a.Site())
	if err != nil {
		return nil, err
	}
	// A caller in another folder would never run the hooks of this one.
	if caller, ok := callerOf(ctx, a, finder); ok && slices.ContainsFunc(live, func(o tick.Owner) bool { return o.Is(caller.Session) }) {
		return &caller, nil
	}
	switch live = slices.DeleteFunc(live, a.IsAnothers); len(live) {
	case 0:
		return nil, nil
	case 1:
		return &live[0], nil
	}
	return nil, several(a, live)
}

func several(a *agent.Agent, live []tick.Owner) error {
	var list strings.Builder
	for _, o := range live {
		list.WriteString("\n  " + o.String())
	}
	return fault.Usage("%d conversations are open in %s:%s", len(live), a.Settings.Dir, &list).
		Try("choose one with --session ID, and --pid N if two share an id")
}

// Arm starts a new generation, for the claimed conversation if there is one.
func Arm(ctx context.Context, a *agent.Agent, claim Claim) (tick.State, error) {
	owner, err := claim.resolve(ctx, a)
	if err != nil {
		return tick.State{}, err
	}
	if err := headless.Retry(a.Folder); err != nil {
		return tick.State{}, err
	}
	req := agent.Arming{Owner: owner}
	if claim.Session == "" {
		req.Caller = caller(ctx, a)
	}
	return a.Arm(ctx, req)
}

// Renew has a headless agent's next turn start a new conversation. An open turn is
// stopped, since nothing would count its cost or hear its reply.
func Renew(ctx context.Context, a *agent.Agent) (tick.State, error) {
	if !a.Headless() {
		return tick.State{}, fault.Usage("--new is only for a headless agent").Try("start a conversation, and name it with --session")
	}
	if headless.ReadRecord(a.Folder).IsCaller() {
		return tick.State{}, fault.New("this command is a part of the turn that it would stop").Try("give the work to a job with fresh = true")
	}
	if _, err := Interrupt(ctx, a.Folder); err != nil {
		return tick.State{}, err
	}
	return a.Arm(ctx, agent.Arming{Owner: &tick.Owner{}})
}

// InOwnTurn reports whether we were run by a turn of the agent's, which no message can
// pass until we end.
func InOwnTurn(ctx context.Context, a *agent.Agent) bool {
	if delivery.WarnOfWait(a, io.Discard) != nil || headless.ReadRecord(a.Folder).IsCaller() {
		return true
	}
	inside := caller(ctx, a)
	if inside == nil {
		return false
	}
	v := a.Observe(ctx)
	return v.State.Lease.Owner.Is(*inside) && v.Activity == tick.Working
}

// CurrentSession names the conversation that we were run from, or else the agent's own.
func CurrentSession(ctx context.Context, a *agent.Agent) string {
	if inside := caller(ctx, a); inside != nil && inside.ID != "" {
		return inside.ID
	}
	lease, _ := a.Store.Lease() // without one, all is one session
	return cmp.Or(lease.Owner.ID, fmt.Sprint("generation-", lease.Generation))
}

// caller returns the conversation that we were run from, or nil.
func caller(ctx context.Context, a *agent.Agent) *tick.Session {
	if finder, ok := a.Harness.(harness.Finder); ok {
		if inside, ok := callerOf(ctx, a, finder); ok {
			return &inside.Session
		}
	}
	if id := InheritedSession(a); id != "" {
		return &tick.Session{ID: id}
	}
	return nil
}

// callerOf is [harness.Finder.Caller], with the id filled in where it can be.
func callerOf(ctx context.Context, a *agent.Agent, finder harness.Finder) (tick.Owner, bool) {
	inside, ok := finder.Caller()
	if ok && inside.ID == "" {
		live, _ := finder.Conversations(ctx, a.Site()) // without an id it is not the owner
		if i := slices.IndexFunc(live, func(o tick.Owner) bool { return o.SharesProcess(inside.Session) }); i >= 0 {
			inside = live[i]
		}
	}
	return inside, ok
}

// InheritedSession returns the session that one of the agent's own commands was
// run for, if we descend from such a command.
func InheritedSession(a *agent.Agent) string {
	if name, set := os.LookupEnv("HEARTBEAT_AGENT"); set && name != a.Name {
		return ""
	}
	return os.Getenv("HEARTBEAT_SESSION")
}

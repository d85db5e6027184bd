package briefing

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/tick"
)

// scanAge is how long stale memory may go unreported while turns go on.
const scanAge = 10 * time.Minute

// Handle adds the room's part to the reply to an event in the owner. The error
// is only that of keeping the record; the reply is good without it.
func Handle(ctx context.Context, a *agent.Agent, e harness.Event, reply *harness.Reply) error {
	switch e.Kind {
	case harness.Started, harness.Compacted, harness.Prompted:
		return brief(ctx, a, e, reply)
	case harness.Answered:
		return endTurn(ctx, a, e, reply)
	case harness.FileEdited:
		return noteEdit(a, e.Path, reply)
	case harness.FileRead:
		if s, _ := load(a); len(unread(s.Unread, e.Path)) < len(s.Unread) {
			return update(ctx, a, func(s *state) { s.Unread = unread(s.Unread, e.Path) })
		}
	default:
	}
	return nil
}

func brief(ctx context.Context, a *agent.Agent, e harness.Event, reply *harness.Reply) error {
	saved, _ := load(a) // update reports it
	s, traits, r := saved, a.Harness.Traits(), Room(a)
	newContext := e.Kind != harness.Prompted
	if newContext || s.Scan.Outdated() {
		s.Scan = Scan(ctx, a)
	}
	if e.Kind == harness.Compacted {
		s.Unread = r.IdentityFiles()
		if traits.CompactionParts == 0 {
			reply.Context = paragraphs(reply.Context, reminderWithin(a, traits.ContextLimit, reply.Context))
		}
	}
	if paths := unread(s.Unread, ""); len(paths) > 0 {
		reply.Context = paragraphs(reply.Context, a.Writer().Unread(r.Dir, names(r, paths)))
	}
	if _, stamped := tick.FindStamp(e.Text); e.Kind == harness.Prompted || stamped { // a headless start is a prompt too
		s.Checks.begin(ctx, a, r, e, reply)
	}
	s.addBriefing(ctx, a, r, e, reply)

	if !newContext && s.Checks == saved.Checks && s.Briefed == saved.Briefed && s.Sources == saved.Sources && s.Scan.At.Equal(saved.Scan.At) {
		return nil
	}
	return update(ctx, a, func(next *state) {
		next.Briefed, next.Sources, next.Scan, next.Checks = s.Briefed, s.Sources, s.Scan, s.Checks
		if e.Kind == harness.Compacted {
			next.Asked, next.Unread, next.Fill = "", nil, Fill{}
			if traits.Reads { // of no other file would we hear, and it would be named for ever
				next.Unread = slices.DeleteFunc(s.Unread, func(path string) bool { return !r.InSelf(path) })
			}
		}
	})
}

// addBriefing adds the briefing to the reply if it is due, and notes that.
func (s *state) addBriefing(ctx context.Context, a *agent.Agent, r room.Room, e harness.Event, reply *harness.Reply) {
	wanted := a.Settings.Briefing
	due := e.Kind != harness.Prompted || wanted.When == config.BriefAlways
	b, owner := baseBriefing(a, s.Scan)
	// The fingerprint is taken first, so a page that changes from here on is read again.
	sources := digest(e.From.Session, b, wanted.Commands, wanted.Files, r.Fingerprint(append(wanted.Paths(), b.Focus)...))
	if !due && sources == s.Sources && len(wanted.Commands) == 0 {
		return
	}

	text := compose(ctx, a, r, b, owner, e.Text)
	all, limit := paragraphs(reply.Context, text), a.Harness.Traits().ContextLimit
	switch briefed := digest(e.From.Session, text); {
	case !due && briefed == s.Briefed:
		s.Sources = sources
	case limit > 0 && room.Length(all) > limit:
		s.Briefed, s.Sources = 0, 0 // it goes with the next prompt
	default:
		reply.Context, s.Briefed, s.Sources = all, briefed, sources
	}
}

func digest(parts ...any) uint64 {
	sum := fnv.New64a()
	fmt.Fprintln(sum, parts...)
	return sum.Sum64()
}

// endTurn does what no prompt should wait for, and asks for the baton.
func endTurn(ctx context.Context, a *agent.Agent, e harness.Event, reply *harness.Reply) error {
	s, _ := load(a) // update reports it
	if a.Now().Wall.Sub(s.Scan.At).Abs() >= scanAge {
		s.Scan = Scan(ctx, a)
	}
	s.Checks.end(e)
	ask := false
	if meter, metered := a.Harness.(harness.Meter); metered {
		if usage, ok := meter.Usage(ctx, e); ok && usage.Context > 0 {
			s.Fill = Fill{e.From.ID, usage.Context, usage.Window}
			ask = s.Asked != e.From.ID && s.Fill.Percent() >= a.Settings.Briefing.BatonAt
		}
	}
	err := update(ctx, a, func(next *state) {
		if next.Scan, next.Checks, next.Fill = s.Scan, s.Checks, s.Fill; ask {
			next.Asked = e.From.ID
		}
	})
	// The request starts another turn, so without the record it would never end.
	if ask && err == nil {
		reply.Continue = paragraphs(reply.Continue, a.Writer().AskBaton(Room(a).Path(room.Baton)))
	}
	return err
}

// unread returns the files that still exist, other than the one at read.
func unread(paths []string, read string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !files.Exists(path) || files.Same(path, read) })
}

// names lists files within the reserve. Those left out come up as others are read.
func names(r room.Room, paths []string) string {
	const longest = 500
	var list []string
	for i, path := range paths {
		name := room.Clip(plain.Line(r.Name(path)), longest)
		if i > 0 && room.Length(strings.Join(list, ", ")+name) > longest {
			list = append(list, fmt.Sprintf("and %d more", len(paths)-i))
			break
		}
		list = append(list, name)
	}
	return strings.Join(list, ", ")
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

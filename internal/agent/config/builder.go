package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

const (
	defaultEvery   = 30 * time.Minute
	defaultTimeout = 30 * time.Second
	// A headless delivery includes the start of a program, and the load of a long history.
	headlessTimeout = 2 * time.Minute
	defaultOpening  = "Nothing is required of this wake."
	autoRoute       = "auto"

	// With no grace set, a slow cadence still has its silence noticed soon.
	maxDefaultGrace = time.Hour
)

// DefaultLoopLimit is more repeats of one call than honest polling makes.
const DefaultLoopLimit = 20

// A builder collects an agent's settings while its file is read.
type builder struct {
	Agent
	timing
	harnesses []Harness
}

func newBuilder(harnesses []Harness) *builder {
	return &builder{
		Agent: Agent{
			Opening:      defaultOpening,
			Timer:        TimerScheduler,
			OnFork:       Follow,
			OnNewSession: Ask,
			Route:        autoRoute,
			Timeout:      defaultTimeout,
			Repeat:       RepeatShort,
			Forward:      ForwardNever,
			Quiet:        []string{"HEARTBEAT_OK", "NO_REPLY"},
			Briefing:     Briefing{Budget: defaultBudget, When: BriefChanged, Timeout: defaultRoomTimeout, BatonAt: defaultBatonAt},
		},
		harnesses: harnesses,
		timing:    timing{every: defaultEvery},
	}
}

// settings is the table of an agent's keys. A row may use the rows above it.
func (b *builder) settings() []setting {
	return []setting{
		{"harness", into(&b.Harness, b.parseHarness)},
		{"dir", into(&b.Dir, fromText(b.parsePath))},
		{"every", into(&b.every, parseDuration)},
		{"cron", into(&b.cron, parseCron)},
		{"grace", into(&b.Grace, parseDuration)},
		{"hours", into(&b.hours, parseHours)},
		{"timezone", into(&b.zone, fromText(parseZone))},
		{"prompt", into(&b.Prompt, fromText(b.parsePath))},
		{"opening", into(&b.Opening, fromText(parseOpening))},
		{"timer", into(&b.Timer, oneOf(TimerScheduler, TimerAgent))},
		{"on_fork", into(&b.OnFork, oneOf(Follow, Stay))},
		{"on_new_session", into(&b.OnNewSession, oneOf(Ask, Adopt))},
		{"route", into(&b.Route, b.parseRoute)},
		{"deliver", into(&b.Deliver, parseCommand)},
		{"headless", into(&b.Headless, parseBool)},
		{"command", into(&b.Command, parseCommand)},
		{"args", into(&b.Args, parseArgs)},
		{"mode", into(&b.Mode, parseText)},
		{"env_file", into(&b.EnvFile, fromText(b.parsePath))},
		{"timeout", into(&b.Timeout, parseDuration)},
		{"revive", into(&b.Revive, parseRevive)},
		{"shared", into(&b.Shared, parseBool)},
		{"notify", into(&b.Notify, parseNotify)},
		{"on_alert", into(&b.OnAlert, parseCommand)},
		{"ping", into(&b.Ping, fromText(parsePing))},
		{"repeat", into(&b.Repeat, oneOf(RepeatShort, RepeatFull))},
		{"gate", into(&b.Gate, parseCommand)},
		{"daily_tokens", into(&b.DailyTokens, parseCount)},
		{"stall", into(&b.Stall, parseDuration)},
		{"loop_limit", into(&b.LoopLimit, parseLoopLimit)},
		{"turn_limit", into(&b.TurnLimit, parseDuration)},
		{"forward", into(&b.Forward, parseForward)},
		{"quiet", into(&b.Quiet, parseQuiet)},
		{"report", into(&b.Report, fromText(b.parseReport))},
		{"room", into(&b.Room, fromText(b.parsePath))},
		{"room_budget", into(&b.Briefing.Budget, parseBudget)},
		{"room_brief", into(&b.Briefing.When, oneOf(BriefChanged, BriefAlways))},
		{"room_files", into(&b.Briefing.Files, b.parseFiles)},
		{"room_commands", into(&b.Briefing.Commands, parseCommands)},
		{"room_timeout", into(&b.Briefing.Timeout, parseRoomTimeout)},
		{"room_pages", into(&b.Briefing.Pages, parsePages)},
		{"room_checks", into(&b.Briefing.Checks, parseChecks)},
		{"baton_at", into(&b.Briefing.BatonAt, parseBatonAt)},
	}
}

func (b *builder) harnessNames() []string {
	names := make([]string, len(b.harnesses))
	for i, h := range b.harnesses {
		names[i] = h.Name
	}
	return names
}

// harness returns the chosen harness, or the zero value if there is none.
func (b *builder) harness() Harness {
	if i := slices.Index(b.harnessNames(), b.Harness); i >= 0 {
		return b.harnesses[i]
	}
	return Harness{}
}

func (b *builder) parseHarness(value any) (string, error) {
	if b.harnesses == nil {
		return parseText(value)
	}
	return oneOf(b.harnessNames()...)(value)
}

func (b *builder) parseRoute(value any) (string, error) {
	if b.Harness == "" || b.harnesses == nil {
		return autoRoute, nil // a missing harness is the fault to report
	}
	return oneOf(append([]string{autoRoute}, b.harness().Routes...)...)(value)
}

func (b *builder) parsePath(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	return resolvePath(cmp.Or(b.Dir, "~"), path)
}

// finish checks the keys against each other, and fills in the defaults that
// depend on other keys.
func (b *builder) finish(doc *document) (err error) {
	h := b.harness()
	switch {
	case b.Harness == "":
		return doc.errorAt(0, "harness is not set", `add harness = "NAME", with one of: `+strings.Join(b.harnessNames(), ", "))
	case b.harnesses == nil:
	case h.NeedsDeliver && b.Deliver == nil && !b.Headless:
		return doc.errorFor("harness", newError("needs a deliver command", `add one that takes each message on its standard input, such as deliver = ["my-program", "--stdin"]`))
	case !h.NeedsDeliver && b.Deliver != nil:
		return doc.errorFor("deliver", newError(h.Name+" has its own routes, and would not run it", "remove the line, or change the harness"))
	}

	if err := b.checkHeadless(doc, h); err != nil && b.harnesses != nil {
		return err
	}

	if b.Dir == "" {
		home, err := b.parsePath("~")
		if err != nil {
			return doc.errorAt(0, err.Error(), fault.Hint(err))
		}
		b.Dir = home
	}

	if b.Schedule, err = b.schedule(doc); err != nil {
		return err
	}
	b.Grace = cmp.Or(b.Grace, min(2*b.Schedule.Cadence(), maxDefaultGrace))

	if b.Timer == TimerAgent && h.Timers {
		if _, err := b.Schedule.CronLine(); err != nil {
			return doc.errorFor("timer", err)
		}
	}
	return nil
}

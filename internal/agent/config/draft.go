package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/schedule"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

const (
	defaultEvery   = 30 * time.Minute
	defaultTimeout = 30 * time.Second
	defaultOpening = "Nothing is required of this wake."
	autoRoute      = "auto"

	// With no grace set, a slow cadence still has its silence noticed soon.
	maxDefaultGrace = time.Hour
)

// A draft is an agent whose file is being read.
type draft struct {
	Agent
	harnesses []Harness

	// The parts of the schedule.
	every time.Duration
	cron  string
	hours schedule.Hours
	zone  *time.Location
}

func newDraft(harnesses []Harness) *draft {
	return &draft{
		Agent: Agent{
			Opening:  defaultOpening,
			Timer:    TimerScheduler,
			OnFork:   Follow,
			Route:    autoRoute,
			Timeout:  defaultTimeout,
			Repeat:   RepeatShort,
			Briefing: Briefing{Budget: defaultBudget, When: BriefChanged, Timeout: defaultRoomTimeout},
		},
		harnesses: harnesses,
		every:     defaultEvery,
	}
}

// settings is the table of an agent's keys. A row may use the rows above it.
func (d *draft) settings() []setting {
	return []setting{
		{"harness", into(&d.Harness, oneOf(d.harnessNames()...))},
		{"dir", into(&d.Dir, fromText(d.parsePath))},
		{"every", into(&d.every, parseDuration)},
		{"cron", into(&d.cron, parseText)},
		{"grace", into(&d.Grace, parseDuration)},
		{"hours", into(&d.hours, fromText(schedule.ParseHours))},
		{"timezone", into(&d.zone, fromText(parseZone))},
		{"prompt", into(&d.Prompt, fromText(d.parsePath))},
		{"opening", into(&d.Opening, fromText(parseOpening))},
		{"timer", into(&d.Timer, oneOf(TimerScheduler, TimerAgent))},
		{"on_fork", into(&d.OnFork, oneOf(Follow, Stay))},
		{"route", into(&d.Route, d.parseRoute)},
		{"deliver", into(&d.Deliver, parseCommand)},
		{"timeout", into(&d.Timeout, parseDuration)},
		{"revive", into(&d.Revive, parseRevive)},
		{"notify", into(&d.Notify, parseNotify)},
		{"on_alert", into(&d.OnAlert, parseCommand)},
		{"ping", into(&d.Ping, fromText(parsePing))},
		{"repeat", into(&d.Repeat, oneOf(RepeatShort, RepeatFull))},
		{"gate", into(&d.Gate, parseCommand)},
		{"daily_tokens", into(&d.DailyTokens, parseCount)},
		{"room", into(&d.Room, fromText(d.parsePath))},
		{"room_budget", into(&d.Briefing.Budget, parseBudget)},
		{"room_brief", into(&d.Briefing.When, oneOf(BriefChanged, BriefAlways))},
		{"room_files", into(&d.Briefing.Files, d.parseFiles)},
		{"room_commands", into(&d.Briefing.Commands, parseCommands)},
		{"room_timeout", into(&d.Briefing.Timeout, parseRoomTimeout)},
	}
}

func (d *draft) harnessNames() []string {
	names := make([]string, len(d.harnesses))
	for i, h := range d.harnesses {
		names[i] = h.Name
	}
	return names
}

// harness returns the chosen harness, or the zero value if there is none.
func (d *draft) harness() Harness {
	if i := slices.Index(d.harnessNames(), d.Harness); i >= 0 {
		return d.harnesses[i]
	}
	return Harness{}
}

func (d *draft) parseRoute(value any) (string, error) {
	if d.Harness == "" {
		return autoRoute, nil // the missing harness is the fault to report
	}
	return oneOf(append([]string{autoRoute}, d.harness().Routes...)...)(value)
}

func (d *draft) parsePath(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	return resolvePath(cmp.Or(d.Dir, "~"), path)
}

// finish checks the keys against each other, and fills in the defaults that
// depend on other keys.
func (d *draft) finish(doc *document) error {
	h := d.harness()
	switch {
	case d.Harness == "":
		return doc.errorAt(0, "harness is not set", `add harness = "NAME", with one of: `+strings.Join(d.harnessNames(), ", "))
	case h.NeedsDeliver && d.Deliver == nil:
		return doc.blame("harness", refuse("needs a deliver command", `add one that takes each message on its standard input, such as deliver = ["my-program", "--stdin"]`))
	case !h.NeedsDeliver && d.Deliver != nil:
		return doc.blame("deliver", refuse(h.Name+" has its own routes, and would not run it", "remove the line, or change the harness"))
	}

	if d.Dir == "" {
		home, err := d.parsePath("~")
		if err != nil {
			return doc.errorAt(0, err.Error(), fault.Hint(err))
		}
		d.Dir = home
	}

	if err := d.buildSchedule(doc); err != nil {
		return err
	}
	d.Grace = cmp.Or(d.Grace, min(2*d.Schedule.Cadence(), maxDefaultGrace))

	if d.Timer == TimerAgent && h.Timers {
		if _, err := d.Schedule.CronLine(); err != nil {
			return doc.blame("timer", err)
		}
	}
	return nil
}

func (d *draft) buildSchedule(doc *document) (err error) {
	every, hasEvery := doc.find("every")
	key := "cron"
	switch _, hasCron := doc.find(key); {
	case hasCron && hasEvery:
		err = refuse(fmt.Sprintf("every is set too, on line %d", every.line), "remove one of the two")
	case hasCron:
		d.Schedule, err = schedule.Cron(d.cron, d.hours, d.zone)
	default:
		key = "every"
		d.Schedule, err = schedule.Every(d.every, d.hours, d.zone)
	}
	if err != nil {
		return doc.blame(key, err)
	}
	return nil
}

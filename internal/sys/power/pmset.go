package power

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/command"
)

// Settings are a Mac's, for the source of power that it is on now.
type Settings struct {
	// IdleSleep is how long it stays awake once it is idle, or 0 if it does not sleep.
	IdleSleep time.Duration
	OnBattery bool
}

// ReadSettings asks pmset, which only a Mac has.
func ReadSettings(ctx context.Context) (Settings, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	settings, err := command.Command{Argv: []string{"pmset", "-g"}}.Output(ctx)
	if err != nil {
		return Settings{}, err
	}
	source, err := command.Command{Argv: []string{"pmset", "-g", "ps"}}.Output(ctx)
	if err != nil {
		return Settings{}, err
	}
	idle, err := parseIdleSleep(settings)
	return Settings{IdleSleep: idle, OnBattery: strings.Contains(source, "from 'Battery Power'")}, err
}

// parseIdleSleep reads the output of `pmset -g`. It ignores the programs that are
// said to prevent sleep: a lit display is one, and none need last the night.
func parseIdleSleep(text string) (time.Duration, error) {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 {
			values[words[0]] = words[1]
		}
	}
	if values["SleepDisabled"] == "1" {
		return 0, nil
	}
	minutes, err := strconv.Atoi(values["sleep"])
	if err != nil {
		return 0, errors.New("`pmset -g` shows no time for sleep")
	}
	return time.Duration(minutes) * time.Minute, nil
}

package manage

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// settings returns the text of the agent's file, as it is to be.
func (add Addition) settings(ctx context.Context, registry *agent.Registry) (text string, isNew bool, err error) {
	if err := config.CheckName(add.Name); err != nil {
		return "", false, fault.Usage("%w", err)
	}
	saved, err := textfile.Read(registry.Home.AgentFile(add.Name), config.MaxFile)
	if isNew = errors.Is(err, fs.ErrNotExist); err != nil && !isNew {
		return "", false, err
	}
	if err := add.checkNeighbours(registry.Home); err != nil {
		return "", false, err
	}
	if isNew || add.Dir != "" {
		if add.Dir, err = filepath.Abs(add.Dir); err != nil {
			return "", false, err
		}
	}
	if text = saved.Raw; isNew {
		if add.Harness == "" {
			add.Harness = add.recognise(ctx, registry)
		}
		text = config.NewAgentFile(add.Harness, add.Dir, add.Every, add.deliver(registry))
	} else if old, err := registry.Open(add.Name); err == nil && add.Harness == "" {
		add.Harness, add.Headless = old.Settings.Harness, old.Headless() || add.Headless
	}

	set := func(key string, value any, given bool) {
		if given && err == nil {
			text, err = config.Set(text, key, value)
		}
	}
	err = nil
	set("harness", add.Harness, add.Harness != "")
	set("dir", add.Dir, add.Dir != "")
	if add.Every != "" {
		add.Changes = append(add.Changes, config.Change{Key: "every", Value: add.Every})
	}
	for _, c := range exclusive(add.Changes, "every", "cron") {
		set(c.Key, c.Value, true)
	}
	set("prompt", add.Prompt, add.Prompt != "")
	set("timer", add.Timer, add.Timer != "")
	if deliver := add.deliver(registry); deliver != nil {
		set("deliver", deliver, true)
	} else {
		set("command", add.Command, len(add.Command) > 0)
	}
	if err != nil {
		return "", false, fault.Usage("%s: %w", registry.Home.AgentFile(add.Name), err)
	}
	return text, isNew, nil
}

// deliver returns the command, unless it is the program of a headless agent.
func (add Addition) deliver(registry *agent.Registry) []string {
	if h := registry.Named(add.Harness); len(add.Command) == 0 || add.Headless || h != nil && h.Traits().Headless {
		return nil
	}
	return add.Command
}

// checkNeighbours refuses an addition that would harm another agent. A new folder
// in the place of a lost one would drop them all, and two names that differ only
// in case are one on some disks.
func (add Addition) checkNeighbours(h home.Dir) error {
	names, err := h.Names()
	if errors.Is(err, home.ErrUnlisted) && !slices.Equal(names, []string{add.Name}) {
		return err
	}
	return home.Twin(names, add.Name)
}

// recognise returns the harness that the user most likely means: the one that
// takes a command, the one we were run from, one that is open in the folder,
// or one that is installed.
func (add Addition) recognise(ctx context.Context, registry *agent.Registry) string {
	signs := []func(harness.Harness, harness.Finder) bool{
		func(_ harness.Harness, f harness.Finder) bool {
			_, inside := f.Caller()
			return inside
		},
		func(h harness.Harness, f harness.Finder) bool {
			live, _ := f.Conversations(ctx, harness.Site{Agent: add.Name, Home: string(registry.Home), Dir: add.Dir})
			detector, detects := h.(harness.Detector)
			return len(live) > 0 || detects && detector.RunsIn(add.Dir)
		},
		func(h harness.Harness, _ harness.Finder) bool {
			_, err := exec.LookPath(h.Traits().Program)
			return err == nil
		},
	}
	for _, sign := range signs {
		for _, h := range registry.Harnesses {
			finder, hosts := h.(harness.Finder)
			_, headless := h.(harness.Headless)
			switch given := len(add.Command) > 0; {
			case add.Headless && headless, !add.Headless && given && h.Traits().Delivers, !add.Headless && !given && hosts && sign(h, finder):
				return h.Traits().Name
			}
		}
	}
	return registry.Harnesses[0].Traits().Name
}

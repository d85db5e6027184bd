// Package cli is what the two commands share: exit statuses, the form of an
// error, the home flag, status and the daemons' logs.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/schedule"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/harness/all"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/service/unit"
)

// The exit statuses.
const (
	exitOK     = 0
	exitFailed = 1 // it did not work, or something needs attention
	exitUsage  = 2 // bad usage or settings
)

// ErrAttention makes a command exit 1 when its output has already said why.
var ErrAttention = errors.New("something needs attention")

// An App is one of the two programs.
type App struct {
	Root *cobra.Command
	home string
}

// New returns a program with the flags that every command has.
func New(root *cobra.Command) *App {
	app := &App{Root: root}
	root.Use, root.Version = installed.Name(unit.Daemon(root.Use)), version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().StringVar(&app.home, "home", "", "the home `folder` (default $HEARTBEAT_HOME, else ~/.heartbeat)")
	return app
}

// Main runs the command that args name, and returns the exit status.
func (app *App) Main(args []string) int {
	app.prepareHelp(app.Root)
	app.checkHelpTopics()
	ran := false
	app.Root.PersistentPreRun = func(*cobra.Command, []string) { ran = true }
	app.Root.SetArgs(args)
	cmd, err := app.Root.ExecuteContextC(context.Background())
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, ErrAttention):
		return exitFailed
	case !ran: // cobra refused the command line
		err = fault.Usage("%w", err).Try("see `%s --help`", cmd.CommandPath())
	}
	PrintError(cmd.ErrOrStderr(), app.Root.Name(), err)
	if fault.IsUsage(err) {
		return exitUsage
	}
	return exitFailed
}

// PrintError writes an error as its cause, and then its fix.
func PrintError(w io.Writer, program string, err error) {
	fmt.Fprintf(w, "%s: %s\n", program, plain.Lines(installed.Spell(err.Error())))
	if hint := fault.Hint(err); hint != "" {
		fmt.Fprintf(w, "hint: %s\n", plain.Lines(installed.Spell(hint)))
	}
}

// OpenRegistry returns the agents of a home folder, on the real machine.
func OpenRegistry(flag string) (*agent.Registry, error) {
	h, err := home.Resolve(flag)
	if err != nil {
		return nil, err
	}
	registry := daemon.Registry(h)
	registry.Harnesses = all.Harnesses()
	return registry, nil
}

// A Run is the body of a command.
type Run = func(cmd *cobra.Command, args []string) error

// WithRegistry adapts the body of a command that works on the home folder.
func (app *App) WithRegistry(run func(*cobra.Command, *agent.Registry, []string) error) Run {
	return func(cmd *cobra.Command, args []string) error {
		registry, err := OpenRegistry(app.home)
		if err != nil {
			return err
		}
		return run(cmd, registry, args)
	}
}

// WithAnyAgent adapts the body of a command about the agent that its first
// argument names, or the only one. It must work on the last good settings.
func (app *App) WithAnyAgent(run func(*cobra.Command, *agent.Agent) error) Run {
	return app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
		a, err := registry.Pick(First(args))
		if err != nil {
			return err
		}
		return run(cmd, a)
	})
}

// WithAgent is [App.WithAnyAgent] for a command that refuses bad settings.
func (app *App) WithAgent(run func(*cobra.Command, *agent.Agent) error) Run {
	return app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) error {
		if a.Fault != nil {
			return a.Fault
		}
		return run(cmd, a)
	})
}

// WithAgents adapts the body of a command about the agent that its first argument
// names, or about all. One that cannot be opened is reported after the others.
func (app *App) WithAgents(run func(*cobra.Command, []*agent.Agent) error) Run {
	return app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, names []string) (err error) {
		if len(names) == 0 {
			names, err = registry.Home.Names()
		}
		var agents []*agent.Agent
		for _, name := range names {
			if a, openErr := registry.Open(name); openErr == nil {
				agents = append(agents, a)
			} else {
				err = cmp.Or(err, openErr)
			}
		}
		if agents == nil && err != nil {
			return err
		}
		return cmp.Or(run(cmd, agents), err)
	})
}

// Interruptible has a signal end the command's context, and not the process.
// A program that it runs is in a group of its own, which Ctrl-C does not reach.
func Interruptible(run Run) Run {
	return func(cmd *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		cmd.SetContext(ctx)
		return run(cmd, args)
	}
}

// First returns the first argument, or "".
func First(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// A Duration is a flag that reads lengths of time as the settings do.
type Duration struct{ time.Duration }

// Set implements pflag.Value.
func (d *Duration) Set(text string) (err error) {
	d.Duration, err = schedule.ParseDuration(text)
	if err != nil {
		return errors.New(fault.Sentence(err))
	}
	return nil
}

func (d *Duration) String() string {
	if d.Duration == 0 {
		return ""
	}
	return schedule.FormatDuration(d.Duration)
}

// Type implements pflag.Value.
func (*Duration) Type() string { return "time" }

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/hook"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// A harness takes exit status 2 as an order to hold the user's prompt back, and
// Go uses it for a panic and a bad flag. So the two commands that a harness
// calls bypass cobra, which has them only for their help.

func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook HARNESS [--agent NAME]",
		Short: "What a harness calls; add wires it",
		Long: `Take one of a harness's events on standard input. Whatever goes wrong, it exits
0 within a few seconds, so that your prompt goes through.`,
		Example: "  heartbeat hook HARNESS --agent brian < event.json",
		Run:     func(*cobra.Command, []string) {},
	}
}

func doorbellCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doorbell HARNESS [--agent NAME]",
		Short: "What a harness calls to fetch a message; add wires it",
		Long: `Hand a waiting message to the conversation that calls. It writes the message to
standard error and exits 2, which is how a hook wakes a conversation.
With no message waiting, or on any error, it exits 0.`,
		Example: "  heartbeat doorbell HARNESS --agent brian",
		Run:     func(*cobra.Command, []string) {},
	}
}

// hookLimit is the longest that we can hold a prompt up.
const hookLimit = 4 * time.Second

// runAsHook runs the command if it is one that a harness calls.
func runAsHook(args []string) (status int, ok bool) {
	i := commandIndex(args)
	if i < 0 || args[i] != "hook" && args[i] != "doorbell" {
		return 0, false
	}
	rest := slices.Delete(slices.Clone(args), i, i+1)
	if len(rest) == 1 && (rest[0] == "--help" || rest[0] == "-h") { // cobra could refuse anything more
		return 0, false
	}
	signal.Ignore(syscall.SIGPIPE)
	dieBySignal()
	ctx, cancel := context.WithTimeout(context.Background(), hookLimit)
	defer cancel()

	rang := make(chan struct{}, 1)
	err := guard(ctx, func() error {
		a, part, err := hookAgent(rest)
		if err != nil {
			return err
		}
		if args[i] == "doorbell" {
			return answerDoorbell(a, rang)
		}
		if part > 0 {
			return hook.ServePart(a, part, os.Stdin, os.Stdout)
		}
		return hook.Serve(ctx, a, os.Stdin, os.Stdout)
	})
	if len(rang) > 0 {
		return 2, true
	}
	if err != nil && !errors.Is(err, agent.ErrNoAgent) { // a conversation can outlive its agent
		complain("heartbeat "+args[i], err)
	}
	return 0, true
}

// dieBySignal has what no recover can catch, such as running out of memory, end
// in SIGABRT and not in status 2. It leaves no core, which would hold the prompt.
func dieBySignal() {
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // lowering a limit cannot fail
	debug.SetTraceback("crash")
}

// complain does not wait for a standard error that nobody reads.
func complain(command string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = guard(ctx, func() error {
		cli.PrintError(os.Stderr, command, err)
		return nil
	})
}

// commandIndex finds the first argument that is neither a flag nor a flag's value.
func commandIndex(args []string) int {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || args[i-1] != "--home" && args[i-1] != "--agent") {
			return i
		}
	}
	return -1
}

// guard turns a panic, or a wait that outlasts ctx, into an error.
func guard(ctx context.Context, do func() error) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("panic: %v", cause)
			}
		}()
		done <- do()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("gave up after %s", hookLimit)
	}
}

func hookAgent(args []string) (a *agent.Agent, part int, err error) {
	flags := pflag.NewFlagSet("hook", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	home, name := flags.String("home", "", ""), flags.String("agent", "", "")
	flags.IntVar(&part, "part", 0, "")
	if err := flags.Parse(args); err != nil {
		return nil, 0, fault.Usage("%w", err).Try("see `heartbeat hook --help`")
	}
	registry, err := cli.OpenRegistry(*home)
	if err != nil {
		return nil, 0, err
	}
	a, err = registry.Pick(*name)
	if err == nil && flags.Arg(0) != a.Settings.Harness {
		return nil, 0, fmt.Errorf("called for the harness %q, but %s uses %q", flags.Arg(0), a.Name, a.Settings.Harness)
	}
	return a, part, err
}

func answerDoorbell(a *agent.Agent, rang chan<- struct{}) error {
	bell, ok := a.Harness.(harness.Doorbell)
	if !ok {
		return fmt.Errorf("%s has no doorbell", a.Settings.Harness)
	}
	message, err := bell.AnswerDoorbell(a.Site())
	if message != "" {
		fmt.Fprint(os.Stderr, message)
		rang <- struct{}{}
	}
	return err
}

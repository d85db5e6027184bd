package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

// Daemon completes cmd as the command that runs a daemon in the foreground.
func (app *App) Daemon(cmd *cobra.Command, run func(context.Context, *agent.Registry, zerolog.Logger) error) *cobra.Command {
	var file string
	cmd.Args = cobra.NoArgs
	cmd.Flags().StringVar(&file, "log-file", "", "log to this `file`, which is kept under 10 MB with one older copy")
	cmd.RunE = Interruptible(app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, _ []string) error {
		// Caught, not ignored, which children would inherit: a log that nobody
		// reads any more must not end the daemon.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

		// Each agent's state stays in memory for as long as the daemon runs. By default, as much again is left for garbage.
		debug.SetGCPercent(50)

		out, err := logOutput(file)
		if err != nil {
			return err
		}
		log, flush := newLog(out)
		defer flush()
		registry.Echo = func(e journal.Entry) { logEntry(log, e) }
		return run(cmd.Context(), registry, log)
	}))
	return cmd
}

// logOutput makes a log readable on a terminal, and leaves it as JSON otherwise.
func logOutput(file string) (io.Writer, error) {
	var out io.Writer = struct{ io.Writer }{os.Stderr} // so that it is not closed
	switch {
	case file != "":
		logCrashes(file + ".crash")
		out = &lumberjack.Logger{Filename: file, MaxSize: 10, MaxBackups: 1}
		if _, err := out.Write(nil); err != nil { // it opens the file, and later errors go unseen
			return nil, fault.Usage("--log-file: %w", err).Try("name a file that you can write")
		}
	case term.IsTerminal(int(os.Stderr.Fd())):
		return zerolog.ConsoleWriter{
			Out: out, TimeFormat: time.TimeOnly, NoColor: os.Getenv("NO_COLOR") != "",
			FormatPrepare: func(fields map[string]any) error {
				message, _ := fields[zerolog.MessageFieldName].(string)
				fields[zerolog.MessageFieldName] = plain.Line(message)
				return nil
			},
		}, nil
	}
	return out, nil
}

func newLog(out io.Writer) (log zerolog.Logger, flush func()) {
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	buffered := newBacklog(out)
	return zerolog.New(buffered).Level(zerolog.InfoLevel).With().Timestamp().Logger(), buffered.flush
}

// logCrashes sends a panic to a file, since a daemon that logs to one may have
// no standard error. The file is emptied at the start once it is large.
func logCrashes(path string) {
	const large = 1 << 20
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > large {
		flags |= os.O_TRUNC
	}
	if f, err := os.OpenFile(path, flags, 0o600); err == nil {
		defer f.Close()
		_ = debug.SetCrashOutput(f, debug.CrashOptions{})
	}
}

func logEntry(log zerolog.Logger, e journal.Entry) {
	level := zerolog.InfoLevel
	switch e.Event {
	case journal.Failed, journal.Incident, journal.Alert, journal.Warning:
		level = zerolog.WarnLevel
	default:
	}
	fields := map[string]any{"agent": e.Agent, "generation": e.Generation}
	if e.N != 0 {
		fields["n"] = e.N
	}
	if e.Job != "" {
		fields["job"] = e.Job
	}
	if e.Outcome != "" {
		fields["outcome"] = e.Outcome
	}
	if e.Reason != "" {
		fields["reason"] = e.Reason
	}
	if e.Detail != "" {
		fields["detail"] = e.Detail
	}
	log.WithLevel(level).Fields(fields).Msg(string(e.Event))
}

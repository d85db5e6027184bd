package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// changes returns an edit for each of the flags that was given, to the key of its name.
// An empty value removes the key.
func changes(cmd *cobra.Command, names ...string) (edits []config.Change) {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed {
			edits = append(edits, config.Change{Key: strings.ReplaceAll(name, "-", "_"), Value: settingOf(flag)})
		}
	}
	return edits
}

func settingOf(flag *pflag.Flag) any {
	text := flag.Value.String()
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		items := list.GetSlice()
		if len(items) > 1 || items[0] != "" && flag.Name != "cron" {
			return items
		}
		text = items[0]
	}
	switch n, err := strconv.ParseInt(text, 10, 64); {
	case text == "":
		return nil
	case flag.Value.Type() == "bool":
		return text == "true"
	case flag.Name == "daily-tokens" && err == nil:
		return n
	}
	return text
}

// takesText says how to get a text that starts with a dash past the flags.
func takesText(cmd *cobra.Command) *cobra.Command {
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if _, known := errors.AsType[*pflag.InvalidValueError](err); known {
			return err
		}
		return fmt.Errorf("%w; if that is part of the text, put -- before the text", err)
	})
	return cmd
}

// argumentText returns the arguments as one text or, for "-", standard input. It reads
// enough to show that a text is past the limit, in whatever encoding.
func argumentText(cmd *cobra.Command, args []string, limit int64) (string, error) {
	if text := strings.Join(args, " "); text != "-" {
		return text, nil
	}
	data, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), 4*(limit+2)))
	if err != nil {
		return "", err
	}
	input, err := textfile.Parse("standard input", data)
	if input.Warning != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: %s.\n", fault.Sentence(input.Warning))
	}
	return input.Text, err
}

// isPiped reports whether standard input is a pipe or a file, as after `echo text |`.
func isPiped() bool {
	info, err := os.Stdin.Stat()
	return err == nil && (info.Mode()&os.ModeNamedPipe != 0 || info.Mode().IsRegular() && info.Size() > 0)
}

func agentFlag(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "agent", "", "the agent's `name` (default the only one, else the one whose conversation or folder this is)")
}

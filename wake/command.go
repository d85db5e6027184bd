package wake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/command"
)

// A Command is a [Route] that runs a program, with no shell, and gives it the
// message as standard input, ending in a newline. The message is handed over if
// the program exits 0. The program may leave work running in the background.
//
// It inherits our environment, plus HEARTBEAT_AGENT, HEARTBEAT_KIND and
// HEARTBEAT_GENERATION from the stamp.
type Command struct {
	Argv []string
	Dir  string   // where it runs, and where a relative program path starts
	Env  []string // further variables, as KEY=value
}

// Name returns "command".
func (Command) Name() string { return "command" }

// Send runs the program, and kills its process group if ctx, or this process, ends first.
func (c Command) Send(ctx context.Context, m Message) error {
	env := slices.Concat(c.Env, []string{
		"HEARTBEAT_AGENT=" + m.Stamp.Agent,
		"HEARTBEAT_KIND=" + string(m.Stamp.Kind),
		fmt.Sprintf("HEARTBEAT_GENERATION=%d", m.Stamp.Generation),
	})
	return command.Command{Argv: c.Argv, Dir: c.Dir, Env: env, Stdin: strings.TrimSuffix(m.Text, "\n") + "\n"}.Run(ctx)
}

package wake

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A pane is the state of a tmux pane at one instant.
type pane struct {
	vars   map[string]string // the values of [paneVars]
	guard  string            // what guardFormat expanded to
	screen Screen
}

// paneVars are the variables of tmux that a capture reads. The title is last, since
// it may hold spaces.
var paneVars = []string{
	"pane_dead", "pane_in_mode", "pane_input_off", "pane_synchronized", "bracket_paste_flag",
	"pane_tty", recordOption, "cursor_x", "cursor_y", "cursor_flag", "pane_title",
}

// is reports whether a flag is set. Only "0" counts as unset, so a danger that
// this tmux cannot rule out blocks the route.
func (p pane) is(flag string) bool { return p.vars[flag] != "0" }

// guardFormat expands to the state that must not change between a check and the
// key that it allowed. The cursor position stands in for the screen, which tmux
// cannot compare. The expansion holds no character that is special in a format.
const guardFormat = "#{pane_id}/#{pane_pid}/#{s/[^a-zA-Z0-9]/_/:pane_current_command}/" +
	"#{pane_dead}#{pane_in_mode}#{pane_input_off}#{pane_synchronized}#{bracket_paste_flag}#{alternate_on}/" +
	"#{cursor_x}/#{cursor_y}"

// recordOption is the pane option that holds the [pasteRecord]. Every writer can
// read it there, and it lasts as long as the pane does.
const recordOption = "@heartbeat-pasted"

// capture reads the pane in one call, during which tmux handles no output.
func (t Tmux) capture(ctx context.Context) (pane, error) {
	format := guardFormat + " #{" + strings.Join(paneVars, "} #{") + "}"
	output, err := t.run(ctx, "", "display-message", "-p", "-t", t.Pane, format, ";", "capture-pane", "-p", "-e", "-t", t.Pane)
	if err != nil {
		return pane{}, err
	}
	header, rows, _ := strings.Cut(output, "\n")
	guard, rest, _ := strings.Cut(header, " ")
	vars := map[string]string{}
	for i, value := range strings.SplitN(rest, " ", len(paneVars)) {
		vars[paneVars[i]] = value
	}
	cursor := Cursor{Visible: vars["cursor_flag"] == "1"}
	if _, err := fmt.Sscan(vars["cursor_x"]+" "+vars["cursor_y"], &cursor.X, &cursor.Y); err != nil || len(vars) != len(paneVars) {
		return pane{}, fmt.Errorf("tmux answered %q", header)
	}
	return pane{vars, guard, Screen{Lines: ParseLines(rows), Title: vars["pane_title"], Cursor: cursor}}, nil
}

// pasteIfUnchanged pastes text, and stores record in the pane in the same step.
func (t Tmux) pasteIfUnchanged(ctx context.Context, v view, text string, record pasteRecord) error {
	// The user's own paste key never takes a named buffer.
	buffer := "heartbeat-" + rand.Text()
	// With -r a newline does not become an Enter, should the brackets be missing.
	paste := fmt.Sprintf("set-option -p -t '%[1]s' %[2]s %[3]s ; paste-buffer -p -r -t '%[1]s' -b %[4]s", t.Pane, recordOption, record, buffer)
	args := slices.Concat([]string{"load-buffer", "-b", buffer, "-", ";"}, t.guarded(v, paste), []string{";", "delete-buffer", "-b", buffer})
	return t.runGuarded(ctx, text, args)
}

func (t Tmux) enterIfUnchanged(ctx context.Context, v view) error {
	return t.runGuarded(ctx, "", t.guarded(v, fmt.Sprintf("send-keys -t '%s' Enter", t.Pane)))
}

// guarded returns a command that runs commands only if the pane is as v saw it.
// The server does both in one step, which matters most for a pane that has just
// died: a paste into it crashes tmux 3.3a, and every other pane with it.
func (t Tmux) guarded(v view, commands string) []string {
	return []string{"if-shell", "-F", "-t", t.Pane, "#{==:" + guardFormat + "," + v.guard + "}", commands + " ; display-message -p done"}
}

// runGuarded runs a command line that holds a guarded command, and returns a
// [BlockedError] if the guard did not match.
func (t Tmux) runGuarded(ctx context.Context, input string, args []string) error {
	output, err := t.run(ctx, input, args...)
	if err != nil {
		return fmt.Errorf("tmux pane %s: %w", t.Pane, err)
	}
	if output != "done\n" {
		return t.blocked(UnknownScreen, "changed just as it was checked; try again")
	}
	return nil
}

func (t Tmux) setRecord(ctx context.Context, record pasteRecord) error {
	if _, err := t.run(ctx, "", "set-option", "-p", "-t", t.Pane, recordOption, string(record)); err != nil {
		return fmt.Errorf("tmux pane %s: %w", t.Pane, err)
	}
	return nil
}

func (t Tmux) run(ctx context.Context, input string, args ...string) (string, error) {
	// A service has no locale, and without -u tmux would then mangle the title.
	cmd := exec.CommandContext(ctx, cmp.Or(t.Program, "tmux"), append([]string{"-u", "-S", t.Socket}, args...)...)
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	// The client hands its pipes to the server, and a frozen one never closes them.
	cmd.WaitDelay = time.Second
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("no answer from tmux: %w", ctx.Err())
	case stderr.Len() > 0:
		return "", fmt.Errorf("%s (%w)", strings.TrimSpace(stderr.String()), err)
	default:
		return "", err
	}
}

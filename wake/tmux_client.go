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
	dead, inMode, inputOff, synchronized bool
	unbracketed                          bool // only newer versions of tmux can tell
	tty, guard                           string
	record                               pasteRecord
	screen                               Screen
}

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
	var (
		p                                    pane
		dead, modes, off, synced, bracketing string
		x, y, visible, title                 string
	)
	fields := []struct {
		format string
		into   *string
	}{
		{"#{pane_dead}", &dead},
		{"#{pane_in_mode}", &modes},
		{"#{pane_input_off}", &off},
		{"#{pane_synchronized}", &synced},
		{"#{bracket_paste_flag}", &bracketing},
		{"#{pane_tty}", &p.tty},
		{guardFormat, &p.guard},
		{"#{" + recordOption + "}", (*string)(&p.record)},
		{"#{cursor_x}", &x},
		{"#{cursor_y}", &y},
		{"#{cursor_flag}", &visible},
		{"#{pane_title}", &title}, // last, since it may hold spaces
	}
	var formats []string
	for _, f := range fields {
		formats = append(formats, f.format)
	}
	output, err := t.run(ctx, "",
		"display-message", "-p", "-t", t.Pane, strings.Join(formats, " "), ";",
		"capture-pane", "-p", "-e", "-t", t.Pane)
	if err != nil {
		return pane{}, err
	}
	header, rows, _ := strings.Cut(output, "\n")
	values := strings.SplitN(header, " ", len(fields))
	if len(values) != len(fields) {
		return pane{}, fmt.Errorf("tmux answered %q", header)
	}
	for i, f := range fields {
		*f.into = values[i]
	}

	// Only "0" counts as safe, so a variable that this tmux lacks blocks the route.
	p.dead, p.inMode, p.inputOff, p.synchronized = dead != "0", modes != "0", off != "0", synced != "0"
	p.unbracketed = bracketing == "0"
	p.screen = Screen{Lines: ParseLines(rows), Title: title, Cursor: Cursor{Visible: visible == "1"}}
	if _, err := fmt.Sscan(x+" "+y, &p.screen.Cursor.X, &p.screen.Cursor.Y); err != nil {
		return pane{}, fmt.Errorf("tmux answered %q", header)
	}
	return p, nil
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

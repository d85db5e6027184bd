package wake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// A view is one observation of the pane.
type view struct {
	obstacle *BlockedError // what keeps a message out, or nil
	// usable is false if no screen could make the pane safe. The rest is then zero.
	usable bool

	Reading
	guard  string // what guardFormat expanded to
	record pasteRecord
	ours   bool // the box holds what we left there, and nothing else
}

func (t Tmux) observe(ctx context.Context) view {
	p, blocked := t.usablePane(ctx)
	if blocked != nil {
		return view{obstacle: blocked}
	}
	v := view{usable: true, Reading: t.Screen(p.screen), guard: p.guard, record: pasteRecord(p.vars[recordOption])}
	v.ours = v.Input != "" && v.record.describes(t.Owner, v.Input)
	switch {
	case v.Phase == InDialog:
		v.obstacle = t.blocked(tick.Dialog, "shows a dialog; answer it or close it")
	case v.Phase == InTurn:
		v.obstacle = t.blocked(tick.OpenTurn, "is in the middle of a turn")
	case v.Phase != AtPrompt:
		v.obstacle = t.blocked(UnknownScreen, "shows a screen that is not known to be safe; return it to its prompt")
	case v.Input != "" && !v.ours:
		v.obstacle = t.blocked(tick.Draft, "holds a draft; send it or clear it")
	}
	return v
}

// validate checks the fields of t. It also ensures that Pane is safe to put into a
// tmux command.
func (t Tmux) validate() *BlockedError {
	number, isID := strings.CutPrefix(t.Pane, "%")
	_, err := strconv.ParseUint(number, 10, 32)
	var detail string
	switch {
	case t.Socket == "" || t.Pane == "":
		detail = "the conversation is not in tmux; resume it in a tmux pane"
	case !isID || err != nil:
		detail = fmt.Sprintf("%q is not the id of a tmux pane; use the value of $TMUX_PANE, such as %%3", t.Pane)
	case t.Owner.PID == 0:
		detail = "the conversation's process is not known, so no tmux pane can be shown to hold it"
	case t.Screen == nil:
		detail = "the tmux route has nothing to read the screen with"
	default:
		return nil
	}
	return &BlockedError{Reason: tick.NoRoute, Detail: detail}
}

// usablePane captures the pane, if keys sent to it would reach the owner alone.
func (t Tmux) usablePane(ctx context.Context) (pane, *BlockedError) {
	if blocked := t.validate(); blocked != nil {
		return pane{}, blocked
	}
	p, err := t.capture(ctx)
	// The process is checked after the capture, to prove that it was alive during it.
	owner, ownerErr := proc.Find(t.Owner.PID, t.Owner.Started)
	switch {
	case errors.Is(ownerErr, proc.ErrGone):
		return p, t.blocked(tick.ProcessEnded, "held process %d, which has ended; resume the conversation", t.Owner.PID)
	case ownerErr != nil:
		return p, t.blocked(tick.Unreadable, "cannot be checked: %v", ownerErr)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return p, t.blocked(tick.NoProgram, "cannot be checked: %v; put tmux on the PATH", err)
	case errors.As(err, new(*exec.ExitError)):
		return p, t.blocked(tick.NoRoute, "cannot be reached: %v; resume the conversation in tmux", err)
	case err != nil:
		return p, t.blocked(tick.Unreadable, "cannot be checked: %v", err)
	case p.is("pane_dead"):
		return p, t.blocked(tick.NoRoute, "is dead; resume the conversation in a live one")
	case owner.Stopped:
		return p, t.blocked(tick.NoRoute, "holds a stopped process; continue it with fg or SIGCONT")
	}
	if blocked := t.checkTerminal(p.vars["pane_tty"]); blocked != nil {
		return p, blocked
	}
	switch {
	case p.is("pane_in_mode"):
		return p, t.blocked(PaneHeld, "is in copy mode or another mode of tmux; leave it with q")
	case p.is("pane_input_off"):
		return p, t.blocked(PaneHeld, "has its input off; turn it on with select-pane -e")
	case p.is("pane_synchronized"):
		return p, t.blocked(PaneHeld, "shares its keys with other panes; turn synchronize-panes off")
	case p.vars["bracket_paste_flag"] == "0": // only newer versions of tmux can tell
		return p, t.blocked(UnknownScreen, "would take a paste for keystrokes; return it to its prompt")
	}
	return p, nil
}

// checkTerminal verifies that the owner is the process reading the pane's
// terminal. The pane id is not enough, because a new server counts from %0 again.
func (t Tmux) checkTerminal(path string) *BlockedError {
	tty, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if err != nil {
		return t.blocked(tick.Unreadable, "cannot be checked: %v", err)
	}
	defer tty.Close()
	inForeground, foregroundErr := proc.InForeground(t.Owner.PID, tty)
	modes, modesErr := unix.IoctlGetTermios(int(tty.Fd()), getTermios)
	args, argsErr := proc.Args(t.Owner.PID)
	switch err := cmp.Or(foregroundErr, modesErr, argsErr); {
	case err != nil:
		return t.blocked(tick.Unreadable, "cannot be checked: %v", err)
	case !inForeground:
		return t.blocked(tick.NoRoute, "does not have process %d in its foreground; bring the conversation back to it", t.Owner.PID)
	case len(args) > 0 && isShell(args[0]):
		return t.blocked(tick.NoRoute, "holds a shell, which would run the message; start the agent in it")
	case modes.Lflag&unix.ICANON != 0:
		// Whatever the screen still shows, each line would be entered by itself.
		return t.blocked(UnknownScreen, "is reading whole lines, as an input box never does; return it to its prompt")
	}
	return nil
}

func isShell(program string) bool {
	// A login shell has a dash before its name.
	switch strings.TrimPrefix(filepath.Base(program), "-") {
	case "sh", "ash", "bash", "csh", "dash", "elvish", "fish", "ksh", "mksh", "nu", "pwsh", "tcsh", "zsh":
		return true
	}
	return false
}

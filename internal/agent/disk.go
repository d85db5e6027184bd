package agent

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// unreadable is the view of an agent whose state cannot be read.
func unreadable(a *Agent, err error) View {
	reason := tick.CannotRead
	switch broken := files.BrokenLink(a.Folder); {
	case broken != nil:
		err = broken
	case errors.Is(err, tick.ErrNotArmed):
		reason = tick.NotArmed
	case errors.As(err, new(*tick.DamagedError)):
		reason = tick.DamagedState
	case errors.As(err, new(*tick.FormatError)):
		reason = tick.NewerFormat
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT), errors.Is(err, unix.EROFS):
		reason = tick.CannotWrite
	}
	v := View{Err: withHint(err, a.Name), Now: a.Now()}
	v.Judgement = unknown(a, reason, v.Err, v.Now)
	return v
}

// Writable reports why the state could not be saved, without trying to.
func (a *Agent) Writable() error {
	if err := files.DiskFull(a.Folder); err != nil {
		return err
	}
	if err := unix.Access(a.Folder, unix.W_OK); err != nil {
		return fault.New("cannot write to %s: %w", a.Folder, err).Try("make it writable")
	}
	return nil
}

package claude

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A door is the folder through which one process takes messages:
//
//	doorbell/PID-START/bell               watched; a change runs `heartbeat doorbell`
//	doorbell/PID-START/told               dated when the process was last told to watch
//	doorbell/PID-START/for-SESSION/KIND   a message that waits for that conversation
//
// It belongs to the process, not the session, because the watch does too. That
// the bell exists is the record that the process was told to watch it.
type door string

func doors(site harness.Site) string { return filepath.Join(site.State, "doorbell") }

func doorName(pid int, started string) string {
	return strconv.Itoa(pid) + "-" + url.PathEscape(started)
}

func doorOf(site harness.Site, s tick.Session) door {
	return door(filepath.Join(doors(site), doorName(s.PID, s.Started)))
}

func (d door) bell() string { return filepath.Join(string(d), "bell") }

func (d door) told() string { return filepath.Join(string(d), "told") }

func (d door) tray(session string) string {
	return filepath.Join(string(d), "for-"+url.PathEscape(session))
}

func (d door) installed() bool { return exists(d.bell()) }

// install makes the door, and clears away those of processes that have ended.
func (d door) install() error {
	sweep(filepath.Dir(string(d)))
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return fmt.Errorf("set up the doorbell: %w", err)
	}
	if err := os.WriteFile(d.told(), nil, 0o600); err != nil || d.installed() {
		return err
	}
	return os.WriteFile(d.bell(), nil, 0o600)
}

// mayBeDeaf reports whether the watch is so new that it may not have begun.
// Claude Code starts it some time after the hook that asked for it has ended.
func (d door) mayBeDeaf() bool {
	info, err := os.Stat(d.told())
	return err == nil && within(time.Now(), info.ModTime(), moment)
}

// sweep is best effort: what it misses, the next session's start removes.
func sweep(doors string) {
	entries, _ := os.ReadDir(doors)
	for _, entry := range entries {
		number, _, _ := strings.Cut(entry.Name(), "-")
		pid, err := strconv.Atoi(number)
		if err != nil {
			continue
		}
		info, err := proc.Lookup(pid)
		if errors.Is(err, proc.ErrGone) || err == nil && entry.Name() != doorName(pid, info.Started) {
			_ = os.RemoveAll(filepath.Join(doors, entry.Name()))
		}
	}
}

// ring writes in place, because the watch is on the file and not on its name.
func (d door) ring() error {
	f, err := os.OpenFile(d.bell(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "%20d\n", time.Now().UnixNano())
	return errors.Join(err, f.Close())
}

// waiting lists the messages for a conversation. A name that starts with a dot
// is being written or taken. The beat comes last: it may be a probe, and
// stopping one silences whatever is queued behind it.
func (d door) waiting(session string) ([]string, error) {
	entries, err := os.ReadDir(d.tray(session))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	if i := slices.Index(names, string(tick.Beat)); i >= 0 {
		names = append(slices.Delete(names, i, i+1), string(tick.Beat))
	}
	return names, nil
}

// take removes and returns one message. Rings that fall together run the hook
// once, and a prompt carries one stamp, so it rings again if more are waiting.
func (d door) take(session string) (string, error) {
	names, err := d.waiting(session)
	if err != nil {
		return "", err
	}
	mine := filepath.Join(d.tray(session), fmt.Sprintf(".taken-%d", os.Getpid()))
	for i, name := range names {
		// Of two hooks that want one message, only one can rename it.
		if err := os.Rename(filepath.Join(d.tray(session), name), mine); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", err
		}
		text, err := os.ReadFile(mine)
		// Neither failure is worth this message. The next Send rings anyway.
		_ = os.Remove(mine)
		if i < len(names)-1 {
			_ = d.ring()
		}
		return string(text), err
	}
	return "", nil
}

// AnswerDoorbell implements [harness.Doorbell].
func (Harness) AnswerDoorbell(site harness.Site) (string, error) {
	caller := parent(os.Getenv(sessionVar))
	return doorOf(site, caller.Session).take(caller.ID)
}

// A doorbell is the route by a watched file.
type doorbell struct {
	door  door
	owner tick.Owner
}

func (doorbell) Name() string { return doorbellRoute }

// Send leaves m in the tray and rings. A beat or wake replaces one of its kind
// that was never taken, so a frozen process comes back to no backlog.
func (r doorbell) Send(ctx context.Context, m wake.Message) error {
	if _, err := reach(ctx, r.owner); err != nil {
		return err
	}
	slot := string(m.Stamp.Kind)
	if m.Stamp.Kind == tick.Test {
		slot += fmt.Sprint("-", m.Stamp.N) // someone waits for the receipt of each
	}
	tray := r.door.tray(r.owner.ID)
	if err := os.Mkdir(tray, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	letter := filepath.Join(tray, slot)
	if err := renameio.WriteFile(letter, []byte(m.Text), 0o600, renameio.WithTempDir(tray)); err != nil {
		return err
	}
	return r.door.ringFor(ctx, letter)
}

// ringFor rings once or, while the watch is new, until the letter is taken.
func (d door) ringFor(ctx context.Context, letter string) error {
	// Claude Code reports a change only once the file has been still for a time.
	const gap, glance = 1500 * time.Millisecond, 50 * time.Millisecond
	for {
		if err := d.ring(); err != nil || !d.mayBeDeaf() {
			return err
		}
		for range gap / glance {
			if !clock.Sleep(ctx, glance) || !exists(letter) {
				return nil
			}
		}
	}
}

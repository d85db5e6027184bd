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
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A bellDir is the folder through which one process receives messages:
//
//	doorbell/PID-START/bell               watched; a change runs `heartbeat doorbell`
//	doorbell/PID-START/told               touched when the process is asked to watch
//	doorbell/PID-START/for-SESSION/KIND   a message that waits for that conversation
//
// Like the watch, it belongs to the process and not to the session. The bell file
// exists only if the process has been asked to watch it.
type bellDir string

func bellDirs(site harness.Site) string { return filepath.Join(site.State, "doorbell") }

func bellDirName(pid int, started string) string {
	return strconv.Itoa(pid) + "-" + url.PathEscape(started)
}

func bellDirOf(site harness.Site, s tick.Session) bellDir {
	return bellDir(filepath.Join(bellDirs(site), bellDirName(s.PID, s.Started)))
}

func (d bellDir) bell() string { return filepath.Join(string(d), "bell") }

func (d bellDir) watchMarker() string { return filepath.Join(string(d), "told") }

func (d bellDir) queueDir(session string) string {
	return filepath.Join(string(d), "for-"+url.PathEscape(session))
}

func (d bellDir) installed() bool { return files.Exists(d.bell()) }

// install creates the folder, and removes those of processes that have ended.
func (d bellDir) install() error {
	removeEnded(filepath.Dir(string(d)))
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return fmt.Errorf("set up the doorbell: %w", err)
	}
	if err := os.WriteFile(d.watchMarker(), nil, 0o600); err != nil || d.installed() {
		return err
	}
	return os.WriteFile(d.bell(), nil, 0o600)
}

// watchIsNew reports whether the watch may not have begun yet. Claude Code starts
// it some time after the hook that asked for it has ended.
func (d bellDir) watchIsNew() bool {
	return clock.Within(time.Now(), files.ModTime(d.watchMarker()), settleTime)
}

// removeEnded deletes the folders of processes that have ended. It ignores errors,
// because the start of the next session tries again.
func removeEnded(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		number, _, _ := strings.Cut(entry.Name(), "-")
		pid, err := strconv.Atoi(number)
		if err != nil {
			continue
		}
		info, err := proc.Lookup(pid)
		if errors.Is(err, proc.ErrGone) || err == nil && entry.Name() != bellDirName(pid, info.Started) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// ring writes in place, because the watch is on the file and not on its name.
func (d bellDir) ring() error {
	f, err := os.OpenFile(d.bell(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "%20d\n", time.Now().UnixNano())
	return errors.Join(err, f.Close())
}

// waiting lists the messages for a conversation, without those that are being
// written or taken, whose names start with a dot. The beat comes last, because it
// may be a probe, and stopping a probe also holds back whatever is queued behind
// it.
func (d bellDir) waiting(session string) ([]string, error) {
	entries, err := os.ReadDir(d.queueDir(session))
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

// take removes and returns one message. It rings again if more are waiting,
// because a prompt can carry only one stamp, and rings that come close together
// run the hook only once.
func (d bellDir) take(session string) (string, error) {
	names, err := d.waiting(session)
	if err != nil {
		return "", err
	}
	taken := filepath.Join(d.queueDir(session), fmt.Sprintf(".taken-%d", os.Getpid()))
	for i, name := range names {
		// Of two hooks that want one message, only one can rename it.
		if err := os.Rename(filepath.Join(d.queueDir(session), name), taken); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", err
		}
		text, err := os.ReadFile(taken)
		// The message is returned even if these fail. The next Send rings again.
		_ = os.Remove(taken)
		if i < len(names)-1 {
			_ = d.ring()
		}
		return string(text), err
	}
	return "", nil
}

// AnswerDoorbell implements [harness.Doorbell].
func (Harness) AnswerDoorbell(site harness.Site) (string, error) {
	caller := parentSession(os.Getenv(sessionVar))
	return bellDirOf(site, caller.Session).take(caller.ID)
}

// A doorbell is the route by a watched file.
type doorbell struct {
	dir   bellDir
	owner tick.Owner
}

func (doorbell) Name() string { return doorbellRoute }

// Send queues m and rings. A beat or wake replaces a waiting one of its kind, so
// that a frozen process finds no backlog when it resumes.
func (r doorbell) Send(ctx context.Context, m wake.Message) error {
	if _, err := reachable(ctx, r.owner); err != nil {
		return err
	}
	file := string(m.Stamp.Kind)
	if m.Stamp.Kind == tick.Test {
		file += fmt.Sprint("-", m.Stamp.N) // each test has a caller that waits for its receipt
	}
	dir := r.dir.queueDir(r.owner.ID)
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	path := filepath.Join(dir, file)
	if err := renameio.WriteFile(path, []byte(m.Text), 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return r.dir.ringUntilTaken(ctx, path)
}

// ringUntilTaken rings once. While the watch is new, it keeps ringing until the
// message at path is taken.
func (d bellDir) ringUntilTaken(ctx context.Context, path string) error {
	// Claude Code reports a change only after the file has been unchanged for a while.
	const ringInterval, checkInterval = 1500 * time.Millisecond, 50 * time.Millisecond
	for {
		if err := d.ring(); err != nil || !d.watchIsNew() {
			return err
		}
		for range ringInterval / checkInterval {
			if !clock.Sleep(ctx, checkInterval) || !files.Exists(path) {
				return nil
			}
		}
	}
}

package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/platform"
)

// searchTime is the pace at which to look for a part of the home that is out of
// reach. A disk that is mounted again, for one, brings no event.
const searchTime = 3 * time.Second

// ErrHomeGone is wrapped in the error of a daemon whose home folder has gone.
var ErrHomeGone = errors.New("was removed or moved, so a second daemon could start unseen")

// A scan is what the last look at the whole home found.
type scan struct {
	layout  string
	listErr error
	// again fires while something is out of reach.
	again <-chan time.Time
	lost  bool
}

// rescan starts over from the files, trusting no earlier event.
func (l *loop) rescan(ctx context.Context) error {
	h := l.Registry.Home
	if err := l.keepLock(ctx); err != nil {
		return err
	}
	watchErr := l.files.watchHome()
	if watchErr != nil {
		l.Log.Error().Msg("cannot follow all of the home folder: " + fault.Sentence(watchErr))
	}
	l.scan.layout = layout(h)
	l.zones.reload()
	if l.Reload != nil {
		l.Reload()
	}
	names, err := h.Names()
	if err != nil {
		l.Log.Error().Msg(fault.Sentence(err))
	} else if l.scan.listErr != nil {
		l.Log.Info().Msg("the agents' settings can be read again")
	}
	l.scan.listErr = err
	l.scan.lost = errors.Is(err, home.ErrUnlisted) || files.BrokenLink(h.States()) != nil || files.BrokenLink(h.ConfigFile()) != nil
	l.reportScan()

	for _, name := range names {
		l.queue.poke(name)
	}
	for _, name := range h.Kept() {
		if _, listed := slices.BinarySearch(names, name); !listed {
			l.queue.poke(name) // its file went with no event of its own
		}
	}
	return nil
}

func (l *loop) reportScan() {
	if l.Listed != nil {
		l.Listed(l.scan.listErr)
	}
	if l.scan.again = nil; l.scan.lost {
		l.scan.again = time.After(searchTime)
	}
}

// checkLayout finds the changes that bring no event, such as the renaming of a
// folder far above a link's target. It reports whether there was one.
func (l *loop) checkLayout() bool {
	changed := layout(l.Registry.Home) != l.scan.layout
	if changed {
		l.debounce(everyone)
	}
	return changed
}

// layout describes what the home's paths lead to. It is only compared.
func layout(h home.Dir) string {
	var text strings.Builder
	for _, path := range append(homeFolders(h), h.ConfigFile(), clock.ZoneFile()) {
		info, err := os.Stat(path)
		if err != nil {
			fmt.Fprintln(&text, err)
			continue
		}
		// kqueue tells of no new file whose name sorts after a broken link, such as an editor's lock.
		if !info.IsDir() || platform.Mac && path == h.Agents() {
			fmt.Fprint(&text, info.ModTime().UnixNano())
		}
		id, _ := info.Sys().(*syscall.Stat_t)
		fmt.Fprintln(&text, files.RealPath(path), id.Dev, id.Ino, info.Mode())
	}
	return text.String()
}

// keepLock makes sure that a rival still meets our lock, and a caller our socket.
// Restoring the home, or swapping it for a copy, replaces both.
func (l *loop) keepLock(ctx context.Context) error {
	switch h := l.Registry.Home; {
	case files.BrokenLink(h.Run()) != nil:
		return nil // no rival can start there either
	case !files.Exists(h.Run()):
		return fault.New("%s %w", h.Run(), ErrHomeGone).Try("start `%s run` again", l.Role)
	}
	return l.instanceLock.renew(ctx)
}

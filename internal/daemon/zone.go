package daemon

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	// maxZones is more than a journey passes through between two beats.
	maxZones = 8
	// maxZoneFile is far above the 4 KiB of the largest zone.
	maxZoneFile = 64 << 10
)

// A zoneLog is the file in which the daemons tell every reader when the machine's
// zone changed, and from what. All then agree on which beats were ever due.
type zoneLog struct {
	// File is where the zones were read. A process with another TZ has no use for them.
	File  string      `json:"file"`
	Zones []zoneEntry `json:"zones"` // oldest first
}

type zoneEntry struct {
	Since time.Time `json:"since"`
	// Rules is the content of the file, which may since have been rewritten.
	Rules []byte `json:"rules"`
}

func zoneLogFile(h home.Dir) string { return filepath.Join(h.Run(), "zones.json") }

// Zone returns a function that tells a command the machine's zone, and those that
// the daemons saw before it.
func Zone(h home.Dir) func() *clock.Zone {
	return sync.OnceValue(func() *clock.Zone {
		log, _ := readZones(h)
		return log.zone()
	})
}

// readZones returns the log with the present zone at its end, and whether that is news.
func readZones(h home.Dir) (log zoneLog, changed bool) {
	file := clock.ZoneFile()
	if file == "" {
		return zoneLog{}, false
	}
	if tick.ReadFile(zoneLogFile(h), &log) != nil || log.File != file {
		log = zoneLog{File: file}
	}
	rules, _, ok := readZone(file)
	if n := len(log.Zones); !ok || n > 0 && bytes.Equal(log.Zones[n-1].Rules, rules) {
		return log, false
	}
	log.Zones = append(log.Zones[max(0, len(log.Zones)+1-maxZones):], zoneEntry{time.Now(), rules})
	return log, true
}

// readZone is not ok for a file that is half written. No file at all means UTC.
func readZone(file string) (rules []byte, loc *time.Location, ok bool) {
	rules, err := textfile.Bytes(file, maxZoneFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, time.UTC, true
	}
	loc, err = time.LoadLocationFromTZData("Local", rules)
	return rules, loc, err == nil
}

func (log zoneLog) zone() (z *clock.Zone) {
	now := time.Now()
	for _, e := range log.Zones {
		loc, err := time.LoadLocationFromTZData("Local", e.Rules)
		if err != nil {
			loc = time.UTC
		}
		if e.Since.After(now) { // the clock has been set back
			e.Since = now
		}
		z = z.Change(loc, e.Since)
	}
	if z == nil {
		return &clock.Zone{Location: clock.Local()}
	}
	return z
}

// A zoneTracker is [Zone] for a daemon, which outlives changes and records them.
// It keeps no log until an agent has asked for the zone.
type zoneTracker struct {
	home home.Dir

	mu     sync.Mutex
	latest *clock.Zone // nil until it is asked for
}

// reload takes in a zone that may have changed.
func (t *zoneTracker) reload() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latest = nil
	if file := clock.ZoneFile(); file != "" {
		if _, loc, ok := readZone(file); ok {
			clock.SetLocal(loc)
		}
	}
}

func (t *zoneTracker) zone() *clock.Zone {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.latest == nil {
		log, changed := readZones(t.home)
		if changed {
			_ = tick.WriteFile(zoneLogFile(t.home), log) // without it, each reader dates the change itself
		}
		t.latest = log.zone()
	}
	return t.latest
}

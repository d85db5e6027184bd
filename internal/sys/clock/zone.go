package clock

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// A Zone is the time zone that a machine is set to, with those that it was set
// to earlier. It is immutable.
type Zone struct {
	Location *time.Location
	// Since is when it took over from Before. Both are zero if no change is known.
	Since  time.Time
	Before *Zone
}

// Change returns the zone of a machine that is set to loc at the given time.
func (z *Zone) Change(loc *time.Location, at time.Time) *Zone {
	return &Zone{Location: loc, Since: at, Before: z}
}

// local stands in for [time.Local], which is read once and cannot safely be replaced.
var local atomic.Pointer[time.Location]

// Local returns the machine's zone. Code that may run in a daemon uses it in
// place of [time.Local], which misses every change after the start.
func Local() *time.Location { return cmp.Or(local.Load(), time.Local) }

// SetLocal records that the machine's zone is now loc.
func SetLocal(loc *time.Location) { local.Store(loc) }

// ZoneFile returns the file that sets the machine's zone, or "" if TZ names one for good.
func ZoneFile() string {
	tz, set := os.LookupEnv("TZ")
	if !set {
		return "/etc/localtime"
	}
	if tz = strings.TrimPrefix(tz, ":"); filepath.IsAbs(tz) {
		return tz
	}
	return ""
}

package survival

import (
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestALongHomeNeedsNoWritableTmp(t *testing.T) {
	rig.NeedNamespaces(t)
	s := rig.New(t)
	s.Setenv("HEARTBEAT_HOME", s.Mkdir(strings.Repeat("deep/", 25)))
	s.Must("heartbeat", "add", "loop", "--", "heartbeat", "tick", "loop")
	// Only the home stays writable, in a mount namespace of the program's own.
	confined := func(args ...string) []string {
		return append([]string{"--mount", "sh", "-ec", `mount --bind "$HEARTBEAT_HOME" "$HEARTBEAT_HOME"
			mount -o remount,bind,ro /tmp
			if touch /tmp/writable 2>/dev/null; then exit 9; fi
			exec "$@"`, "sh"}, args...)
	}
	s.Start("unshare", confined(s.Binary("heartbeat"), "run")...)
	s.Start("unshare", confined(s.Binary("watchdog"), "run")...)
	s.Eventually("status to find both daemons", func() bool {
		return s.Run("unshare", confined(s.Binary("watchdog"), "status")...).Status == 0
	})
}

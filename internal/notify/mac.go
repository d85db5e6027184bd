package notify

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// Unproven returns a warning if a Mac's desktop is the only way to the human, or nil.
// osascript succeeds whether or not it is allowed to show anything. System is as in runtime.GOOS.
func (d Destinations) Unproven(system string) error {
	isOther := func(channel string) bool { return channel != config.Desktop }
	if system != "darwin" || len(d.Notify) == 0 || slices.ContainsFunc(d.Notify, isOther) ||
		d.settings.OnAlert != nil || d.settings.Ping != "" || d.desktop() != nil {
		return nil
	}
	return fault.New("alerts go only to the desktop, where macOS drops them in silence unless Script Editor may notify").
		Try("send one with `watchdog test-wake --alert`, then allow Script Editor in System Settings > Notifications; or add a URL to notify in %s", d.file)
}

// ExplainUnreachable adds the likely cause to "no route to host" on a Mac, which is
// how it refuses a service the local network. It goes by the text, since an error
// that has been cleared of secrets wraps nothing.
func ExplainUnreachable(system string, err error) error {
	if system != "darwin" || err == nil || !strings.Contains(err.Error(), syscall.EHOSTUNREACH.Error()) {
		return err
	}
	return fmt.Errorf("%w; for a host on your own network, allow the watchdog in System Settings > Privacy & Security > Local Network, "+
		"or use an address outside that network", err)
}

// Package desktop shows a notification on the user's screen.
//
// It cannot know that anyone saw it. It is separate from package alert so that
// status can ask about it without linking the notification services.
package desktop

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// A Note is the text of a notification.
type Note struct {
	Title, Body string
	Urgent      bool // stays until dismissed, where the desktop allows
}

// Available returns nil if there is a program to show notifications with and, on
// Linux, a session bus for it. It runs nothing.
func Available() error {
	program := Note{}.argv(runtime.GOOS)[0]
	if (command.Command{Argv: []string{program}}).Find() != nil {
		return unavailable(program + " is not installed")
	}
	if runtime.GOOS != "darwin" && bus() == "" {
		return unavailable("there is no desktop session")
	}
	return nil
}

// Show passes the notification to the desktop.
func (n Note) Show(ctx context.Context) error {
	if err := Available(); err != nil {
		return err
	}
	show := command.Command{Argv: n.argv(runtime.GOOS)}
	if address := bus(); address != "" {
		show.Env = []string{busVariable + "=" + address}
	}
	return show.Run(ctx)
}

// argv passes the text as arguments, never as script or as options.
func (n Note) argv(system string) []string {
	if system == "darwin" {
		return []string{
			"osascript",
			"-e", "on run argv",
			"-e", "display notification (item 2 of argv) with title (item 1 of argv)",
			"-e", "end run",
			"--", n.Title, n.Body,
		}
	}
	urgency := "--urgency=normal"
	if n.Urgent {
		urgency = "--urgency=critical"
	}
	// notify-send expands backslashes in the body, and desktops read it as markup.
	body := strings.NewReplacer(`\`, `\\`, "&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(n.Body)
	return []string{"notify-send", "--app-name=watchdog", urgency, "--", n.Title, body}
}

const busVariable = "DBUS_SESSION_BUS_ADDRESS"

// bus returns the address of the user's session bus, or "". A system service is
// not given one, so it falls back to the path where systemd puts its user's bus.
func bus() string {
	if address := os.Getenv(busVariable); address != "" {
		return address
	}
	dir, ok := os.LookupEnv("XDG_RUNTIME_DIR")
	if !ok {
		dir = "/run/user/" + strconv.Itoa(os.Getuid())
	}
	socket := filepath.Join(dir, "bus")
	if _, err := os.Stat(socket); err != nil {
		return ""
	}
	return "unix:path=" + socket
}

func unavailable(cause string) error {
	return fault.New("%s", cause).Try(`set notify to a URL that reaches you, such as ["ntfy://ntfy.sh/YOUR-TOPIC"]`)
}

package cmd

import (
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

var programs = []string{"heartbeat", "watchdog"}

func TestTheLogIsReadableOnATerminal(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.Must("heartbeat", "add", "brian", "--", "answer")
	pane := box.Pane("heartbeat", "run")
	pane.WaitScreen("agent=brian")
	if screen := pane.Screen(); !regexp.MustCompile(`(?m)^\d\d:\d\d:\d\d INF beat agent=brian`).MatchString(screen) {
		t.Errorf("the screen shows:\n%s", screen)
	}
}

func TestSystemdIsFedWhileADeliveryHangs(t *testing.T) {
	t.Parallel()
	for _, program := range programs {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			box := newSandbox(t)
			address := &net.UnixAddr{Name: filepath.Join(box.Temp, "notify")}
			systemd, err := net.ListenUnixgram("unixgram", address)
			if err != nil {
				t.Fatal(err)
			}
			defer systemd.Close()
			hear := func(want string) {
				t.Helper()
				_ = systemd.SetReadDeadline(time.Now().Add(rig.Patience))
				message := make([]byte, 64)
				if n, err := systemd.Read(message); string(message[:n]) != want {
					t.Fatalf("heard %q, %v; want %q", message[:n], err, want)
				}
			}

			box.Write(filepath.Join(box.HeartbeatHome(), "agents/brian.toml"), `harness = "command"
				deliver = ["sh", "-c", "env >draft; mv draft variables; exec sleep 600"]
				every = "1s"
				timeout = "1h"`)
			box.Setenv("NOTIFY_SOCKET", address.Name)
			box.Setenv("WATCHDOG_USEC", "1500000")
			daemon := box.Start(program, "run")
			hear("READY=1")
			variables := filepath.Join(box.Home, "variables")
			box.Eventually("a delivery", func() bool { return box.Exists(variables) })
			if strings.Contains(box.Read(variables), "NOTIFY_SOCKET") {
				t.Error("the deliver command could vouch for the daemon")
			}

			// What was sent before the delivery began proves nothing.
			_ = systemd.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
			for err == nil {
				_, err = systemd.Read(make([]byte, 64))
			}
			hear("WATCHDOG=1")
			hear("WATCHDOG=1")
			daemon.Signal(syscall.SIGTERM)
			if r := daemon.Wait(); r.Status != 0 {
				t.Error(r)
			}
		})
	}
}

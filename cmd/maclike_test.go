//go:build maclike && linux

package cmd

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// withholdConsent makes a program block as it opens a folder or a file in it, as macOS does
// until its privacy prompt is answered. Other programs have consent already.
func withholdConsent(t *testing.T, folder, program string) (consent func()) {
	t.Helper()
	fd, err := unix.FanotifyInit(unix.FAN_CLASS_CONTENT|unix.FAN_CLOEXEC|unix.FAN_NONBLOCK, unix.O_RDONLY|unix.O_CLOEXEC)
	if err == nil {
		err = unix.FanotifyMark(fd, unix.FAN_MARK_ADD, unix.FAN_OPEN_PERM|unix.FAN_ONDIR|unix.FAN_EVENT_ON_CHILD, unix.AT_FDCWD, folder)
	}
	if err != nil {
		rig.Skip(t, "needs fanotify's permission events, which only root may use: %v", err)
	}
	requests := os.NewFile(uintptr(fd), "fanotify")
	go func() {
		for {
			var request unix.FanotifyEventMetadata
			if binary.Read(requests, binary.NativeEndian, &request) != nil {
				return
			}
			if args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", request.Pid)); !strings.HasSuffix(string(args), "/"+program+"\x00run\x00") {
				_ = binary.Write(requests, binary.NativeEndian, unix.FanotifyResponse{Fd: request.Fd, Response: unix.FAN_ALLOW})
			}
			defer unix.Close(int(request.Fd)) // not before, since its number names the request
		}
	}()
	consent = sync.OnceFunc(func() { requests.Close() })
	t.Cleanup(consent)
	return consent
}

func TestAFolderThatWaitsForConsentHoldsUpOnlyItsOwnAgent(t *testing.T) {
	t.Parallel()
	for _, program := range programs {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			box := newSandbox(t)
			documents, alerts := box.Mkdir("home/Documents"), box.Write("alerts", "")
			// A watch on the folder of brian's prompt would open Documents too.
			for name, dir := range map[string]string{"ada": documents, "brian": box.Home} {
				prompt := box.Write(filepath.Join(dir, "HEARTBEAT.md"), "Water the plants.")
				box.Write(filepath.Join(box.HeartbeatHome(), "agents", name+".toml"), fmt.Sprintf(`harness = "command"
					deliver = ["answer"]
					every = "1s"
					grace = "1h"
					prompt = %q
					on_alert = ["tee", "-a", %q]`, prompt, alerts))
			}
			consent := withholdConsent(t, documents, program)
			daemons := map[string]*rig.Process{"heartbeat": box.Start("heartbeat", "run"), "watchdog": box.Start("watchdog", "run")}

			box.Eventually("an alert", func() bool { return strings.Contains(box.Read(alerts), `"reason":"open-blocked"`) })
			if a := box.WaitVerdict("ada", "unknown"); !strings.Contains(a.Detail, program+" run` is waiting for "+documents) {
				t.Errorf("status says %+v", a)
			}
			last := box.StatusOf("brian").LastTick
			box.WaitStatus("brian", "another tick", func(a rig.AgentStatus) bool { return a.LastTick.After(last) })

			t.Log("the daemon stops when it is asked to")
			daemons[program].Signal(syscall.SIGTERM)
			if r := daemons[program].Wait(); r.Status != 0 {
				t.Fatal(r)
			}
			box.Start(program, "run")

			consent()
			box.Eventually("the all-clear", func() bool { return strings.Contains(box.Read(alerts), `"kind":"all-clear"`) })
			box.WaitVerdict("ada", "alive")
			if told := box.Read(alerts); strings.Contains(told, "brian") {
				t.Errorf("the alerts are:\n%s", told)
			}
		})
	}
}

func TestAddWarnsOfAFolderThatNeedsConsent(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	link := filepath.Join(box.Root, "link")
	if err := os.Symlink(box.Mkdir("home/Library/CloudStorage/Box"), link); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{
		box.Mkdir("home/documents/room"): "Documents", link: "Library/CloudStorage", box.Mkdir("home/Documents-old"): "",
	} {
		said := box.Must("heartbeat", "add", "brian", "--dir", dir, "--", "answer")
		if warned := strings.Contains(said, "may open "+filepath.Join(box.Home, want)); warned != (want != "") {
			t.Errorf("for %s it says:\n%s", dir, said)
		}
	}
}

func TestAPromptIsFollowedWithNoDescriptorForItsNeighbours(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	prompt, neighbour := box.Write("notes/HEARTBEAT.md", "Water the plants."), box.Write("notes/diary.md", "Rain.")
	box.Must("heartbeat", "add", "brian", "--every", "1h", "--prompt", prompt, "--", "answer")
	scheduler := box.Start("heartbeat", "run")
	generation := box.WaitVerdict("brian", "alive").Generation
	for _, text := range []string{"Feed the cat.", "Walk the dog."} { // each replaces the watched file
		box.Write(prompt, text)
		generation++
		box.WaitStatus("brian", "a new generation", func(a rig.AgentStatus) bool { return a.Generation == generation })
	}
	if open, err := proc.OpenFiles(scheduler.PID); err != nil || slices.Contains(open, neighbour) {
		t.Errorf("it has open %q, %v", open, err)
	}
}

func TestABrokenLinkHidesNoNewAgent(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	agents := filepath.Join(box.HeartbeatHome(), "agents")
	box.Must("heartbeat", "add", "ada", "--every", "1h", "--", "answer")
	if err := os.Symlink("ada@host.1234", filepath.Join(agents, ".#ada.toml")); err != nil { // as Emacs locks a file
		t.Fatal(err)
	}
	box.Start("heartbeat", "run")
	box.WaitVerdict("ada", "alive")
	box.Write(filepath.Join(agents, "brian.toml"), box.Read(filepath.Join(agents, "ada.toml")))
	box.WaitVerdict("brian", "alive")
}

func TestNoCommandTakesANameInAnotherCase(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.Must("heartbeat", "add", "brian", "--", "answer")
	for _, command := range []string{"now", "pause", "remove"} {
		if r := box.Run("heartbeat", command, "Brian"); r.Status != 2 || !strings.Contains(r.Stderr, `write "brian"`) {
			t.Errorf("%s: %v", command, r)
		}
	}
}

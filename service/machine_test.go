package service_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
)

// A machine has a scripted manager (see testdata/bin) and scratch folders. The
// name of a home folder says how the daemons behave on it: on "crashes" they
// exit at once, and on "mute" they run but never answer.
type machine struct {
	*service.Services
	t        *testing.T
	place    unit.Place
	scripted string
	bin      string
	homes    string
}

// onEveryManager runs test on a simulated clock, once for each kind of place
// that can be scripted. System services on systemd are left to the guest.
func onEveryManager(t *testing.T, test func(*machine)) {
	t.Helper()
	names := []string{"launchd", "launchd-system"}
	if runtime.GOOS == "linux" { // kardianos/service drives systemd nowhere else
		names = append(names, "systemd")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m, system := strings.CutSuffix(name, "-system")
				test(newMachine(t, unit.Manager(m), system))
			})
		})
	}
}

func newMachine(t *testing.T, manager unit.Manager, system bool) *machine {
	t.Helper()
	m := &machine{t: t, scripted: t.TempDir(), bin: t.TempDir(), homes: t.TempDir()}
	scripts, err := filepath.Abs("testdata/bin")
	check(t, err)
	t.Setenv("PATH", scripts+":/usr/bin:/bin")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	t.Setenv("SCRIPTED", m.scripted)
	t.Setenv("DOMAIN", "gui/"+strconv.Itoa(os.Getuid()))

	m.place, err = unit.UserPlace(manager)
	check(t, err)
	if system {
		m.place = unit.Place{Manager: manager, System: true, Dir: t.TempDir()}
		t.Setenv("DOMAIN", "system")
	}
	m.Services = service.At(m.place, m.answers)
	for _, d := range unit.Daemons() {
		program(t, filepath.Join(m.bin, string(d)))
	}
	return m
}

func (m *machine) units(home string) []unit.Unit {
	var units []unit.Unit
	for _, d := range unit.Daemons() {
		u := unit.Unit{Daemon: d, Program: m.bin + "/" + string(d), Home: filepath.Join(m.homes, home)}
		u.Env = map[string]string{"PATH": u.Home, "TZ": "UTC"}
		if m.place.System {
			u.User = "agent"
		}
		units = append(units, u)
	}
	return units
}

func (m *machine) install(home string) service.Outcome {
	m.t.Helper()
	outcome, err := m.Install(m.t.Context(), m.units(home))
	check(m.t, err)
	return outcome
}

// set makes something true of the machine.
func (m *machine) set(fact string) {
	m.t.Helper()
	check(m.t, os.WriteFile(filepath.Join(m.scripted, fact), nil, 0o600))
}

func (m *machine) is(fact string) bool {
	_, err := os.Stat(filepath.Join(m.scripted, fact))
	return err == nil
}

func (m *machine) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(m.scripted, name))
	return string(text)
}

func (m *machine) answers(_ context.Context, home string, d unit.Daemon) bool {
	return m.is(string(d)+".foreground") || filepath.Base(home) != "mute" && m.read(d.Service()+".running") != ""
}

// wantRunning checks that both daemons were started from the units for home,
// and that those are the installed ones.
func (m *machine) wantRunning(home string) {
	m.t.Helper()
	for _, u := range m.units(home) {
		want, err := u.Render(m.place.Manager)
		check(m.t, err)
		if got := m.read(u.Daemon.Service() + ".running"); got != want {
			m.t.Errorf("%s runs from\n%s\nwant\n%s", u.Daemon, got, want)
		}
		if got, err := os.ReadFile(m.place.Path(u.Daemon)); string(got) != want {
			m.t.Errorf("%s is installed as\n%s(%v)\nwant\n%s", u.Daemon, got, err, want)
		}
	}
}

func (m *machine) wantState(want service.State) {
	m.t.Helper()
	for _, d := range unit.Daemons() {
		if got, err := m.Status(m.t.Context(), d); err != nil || got.State != want {
			m.t.Errorf("%s is %+v (%v), want %s", d, got, err, want)
		}
	}
}

func (m *machine) wantNoFiles() {
	m.t.Helper()
	err := filepath.WalkDir(m.place.Dir, func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			m.t.Errorf("left behind: %s", path)
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		check(m.t, err)
	}
}

func program(t *testing.T, path string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte("#!/bin/sh\n"), 0o700))
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantProblem checks that err names a cause and has a hint.
func wantProblem(t *testing.T, err error, cause, hint string) {
	t.Helper()
	var hinted interface{ Hint() string }
	if !errors.As(err, &hinted) {
		t.Fatalf("got %v, want an error with a hint", err)
	}
	if !strings.Contains(err.Error(), cause) || !strings.Contains(hinted.Hint(), hint) {
		t.Errorf("got %q, hint %q; want %q and %q in them", err, hinted.Hint(), cause, hint)
	}
}

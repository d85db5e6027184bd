package unit_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"howett.net/plist"

	"github.com/heartbeat/heartbeat/service/unit"
)

var managers = []unit.Manager{unit.Systemd, unit.Launchd}

// awkward are pieces of a path that mean something to one format or another.
var awkward = []string{
	"a", " ", "%", "%h", "$", "${PATH}", `"`, "'", `\`, `\n`, "é", "日本", "\n", "\t", "\u2028", "{{", "}}",
	"<", "&amp;", "]]>", "#", ";", "*", "=", "`", "\nExecStart=/bin/false",
}

func render(t *testing.T, u unit.Unit, m unit.Manager) string {
	t.Helper()
	text, err := u.Render(m)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func write(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), mode)); err != nil {
		t.Fatal(err)
	}
}

func TestAwkwardPathsAreReadBack(t *testing.T) {
	for _, m := range managers {
		place := unit.Place{Manager: m, Dir: t.TempDir()}
		for _, a := range awkward {
			for _, b := range awkward {
				u := unit.Unit{Daemon: unit.Watchdog, Program: "/" + a + b, Home: "/" + b + a}
				write(t, place.Path(u.Daemon), render(t, u, m), 0o600)
				want := []unit.File{{Place: place, Daemon: u.Daemon, Program: u.Program, Home: u.Home}}
				if got, err := place.Files(); err != nil || !slices.Equal(got, want) {
					t.Fatalf("got %#v (%v), want %#v", got, err, want)
				}
			}
		}
	}
}

func TestPropertyListAsAParserSeesIt(t *testing.T) {
	dir := "/" + strings.Join(awkward, "") + "x"
	u := unit.Unit{Daemon: unit.Heartbeat, Program: dir + "/heartbeat", Home: dir, User: "agent", Env: map[string]string{"PATH": dir}}
	var got map[string]any
	if format, err := plist.Unmarshal([]byte(render(t, u, unit.Launchd)), &got); err != nil || format != plist.XMLFormat {
		t.Fatalf("format %d, %v", format, err)
	}
	want := map[string]any{
		"Label":                "agent-heartbeat",
		"UserName":             "agent",
		"ProgramArguments":     []any{u.Program, "run", "--home", dir, "--log-file", dir + "/logs/heartbeat.log"},
		"EnvironmentVariables": map[string]any{"PATH": dir},
		"RunAtLoad":            true,
		"KeepAlive":            true,
		"ThrottleInterval":     uint64(10),
		"ExitTimeOut":          uint64(20),
		"AbandonProcessGroup":  true,
		"ProcessType":          "Interactive",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestWhatAFileCannotHoldIsRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*unit.Unit){
		`absolute path, not "bin/watchdog"`: func(u *unit.Unit) { u.Program = "bin/watchdog" },
		`"/a\x1b[2J" has a control`:         func(u *unit.Unit) { u.Home = "/a\x1b[2J" },
		`"/caf\xe9" has a control`:          func(u *unit.Unit) { u.Home = "/caf\xe9" },
		`user named "a\nUser=root"`:         func(u *unit.Unit) { u.User = "a\nUser=root" },
		`"A=B" is not the name`:             func(u *unit.Unit) { u.Env = map[string]string{"A=B": "c"} },
		`PATH="/a\x00" has a control`:       func(u *unit.Unit) { u.Env = map[string]string{"PATH": "/a\x00"} },
	} {
		u := unit.Unit{Daemon: unit.Watchdog, Program: "/bin/watchdog", Home: "/data"}
		spoil(&u)
		for _, m := range managers {
			if _, err := u.Render(m); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %v, want %s", m, err, cause)
			}
		}
	}
}

func TestCheckNamesABrokenProgram(t *testing.T) {
	f := unit.File{Daemon: unit.Watchdog, Program: filepath.Join(t.TempDir(), "watchdog")}
	want := func(cause string) {
		t.Helper()
		broken, ok := errors.AsType[*unit.BrokenError](f.Check())
		if !ok || !strings.Contains(broken.Error(), fmt.Sprintf("%q %s", f.Program, cause)) {
			t.Errorf("got %v, want it to say that the program %s", f.Check(), cause)
		}
	}
	want("is gone")
	write(t, f.Program, "", 0o600)
	want("is not executable")
	if err := errors.Join(os.Chmod(f.Program, 0o700), f.Check()); err != nil {
		t.Error(err)
	}
}

func TestATruncatedFileIsReadWholeOrCalledBroken(t *testing.T) {
	u := unit.Unit{Daemon: unit.Watchdog, Program: "/w", Home: "/a home"}
	for _, m := range managers {
		place, text := unit.Place{Manager: m, Dir: t.TempDir()}, render(t, u, m)
		for end := range len(text) {
			write(t, place.Path(u.Daemon), text[:end], 0o600)
			files, err := place.Files()
			if _, broken := errors.AsType[*unit.BrokenError](err); !broken && (len(files) != 1 || files[0].Home != u.Home) {
				t.Fatalf("got %+v, %v from\n%s", files, err, text[:end])
			}
		}
	}
}

func TestOneDamagedFileDoesNotHideTheOther(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	var places []unit.Place
	for _, m := range managers {
		place, err := unit.UserPlace(m)
		if err != nil {
			t.Fatal(err)
		}
		places = append(places, place)
		write(t, place.Path(unit.Heartbeat), "[Service]\nExecStart=/bin/true\n", 0o600)
		write(t, place.Path(unit.Watchdog), render(t, unit.Unit{Daemon: unit.Watchdog, Program: "/w", Home: "/h"}, m), 0o600)
	}

	files, err := unit.Installed()
	if broken, ok := errors.AsType[*unit.BrokenError](err); !ok || broken.Daemon != unit.Heartbeat {
		t.Errorf("got %v, want the heartbeat's file named", err)
	}
	if len(files) == 0 || files[0].Program != "/w" || !slices.Contains(places, files[0].Place) {
		t.Errorf("got %+v, want the user's watchdog first", files)
	}
}

package service_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
)

// writeReleaseUnits puts in place the files that the last release installs, and
// returns their text.
func (m *machine) writeReleaseUnits(home string) map[unit.Daemon]string {
	m.t.Helper()
	s := rig.New(m.t)
	cmd := s.Command(filepath.Join(s.Release(), "watchdog"), "install", "--home", home, "--print", string(m.place.Manager))
	if m.place.System {
		cmd.Args = append(cmd.Args, "--system", "--user", "agent")
	}
	printed, err := cmd.Output()
	check(m.t, err)
	check(m.t, os.MkdirAll(m.place.Dir, 0o700))
	texts := map[unit.Daemon]string{}
	for _, d := range unit.Daemons() {
		_, text, _ := strings.Cut(string(printed), "==> "+m.place.Manager.FileName(d)+" <==\n")
		texts[d], _, _ = strings.Cut(text, "\n==> ")
		check(m.t, os.WriteFile(m.place.Path(d), []byte(texts[d]), 0o600))
	}
	return texts
}

func TestServicesOfTheLastReleaseCanStillBeManaged(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		home := filepath.Join(m.homes, "{{Name}} 100% \"é\" <&> \\n\n$HOME")
		texts := m.writeReleaseUnits(home)
		files, err := m.place.Files()
		if err != nil || len(files) != 2 {
			m.t.Fatalf("read %+v, %v", files, err)
		}
		for _, f := range files {
			if err := f.Check(); err != nil || f.Home != home {
				m.t.Errorf("read %+v, %v; want the home folder %q", f, err, home)
			}
		}

		check(m.t, m.Restart(m.t.Context()))
		m.wantState(service.Running)

		_, err = m.Install(m.t.Context(), m.units("crashes"))
		wantProblem(m.t, err, "the install was undone", "run --home")
		for d, want := range texts {
			if got := m.read(d.Service() + ".running"); got != want {
				m.t.Errorf("after a failed upgrade, %s runs from\n%s\nwant\n%s", d, got, want)
			}
		}

		_, err = m.Uninstall(m.t.Context())
		check(m.t, err)
		m.wantNoFiles()
		m.wantState(service.Stopped)
	})
}

package web

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A machine is a sandbox with a real watchdog.
type machine struct {
	*rig.Sandbox
	watchdog *rig.Process
}

const anyPort = `listen = "127.0.0.1:0"` + "\n"

func newMachine(t *testing.T, config string) machine {
	t.Helper()
	m := machine{Sandbox: rig.New(t)}
	m.put("config.toml", config)
	m.watchdog = m.Start("watchdog", "run")
	return m
}

func (m machine) put(path, text string) { m.Write(filepath.Join(m.HeartbeatHome(), path), text) }

// add adds an agent whose beats go to a shell script, every second.
func (m machine) add(name, script string) {
	m.Must("heartbeat", "add", name, "--every", "1s", "--", "sh", "-c", script)
}

// addHealthy adds an agent whose beats arrive, and that no load can make stale.
func (m machine) addHealthy(name string) {
	m.Must("heartbeat", "add", name, "--every", "1h", "--", "heartbeat", "tick", name, "--session", "s-"+name)
	m.Must("heartbeat", "now", name)
}

// said returns the page's address and the machine's warnings, as status has them.
func (m machine) said() (page, warnings string) {
	var report struct {
		Page     string
		Warnings json.RawMessage
	}
	if err := json.Unmarshal([]byte(m.Run("watchdog", "status", "--json").Stdout), &report); err != nil {
		m.TB().Fatal(err)
	}
	return report.Page, string(report.Warnings)
}

func (m machine) page() *url.URL {
	var page string
	m.Eventually("status to name the page", func() bool { page, _ = m.said(); return page != "" })
	u, err := url.Parse(page)
	if err != nil {
		m.TB().Fatal(err)
	}
	return u
}

func (m machine) waitWarning(text string) {
	m.Eventually("the warning "+text, func() bool { _, warnings := m.said(); return strings.Contains(warnings, text) })
}

// get returns the status and body of a reply, or 0 and the error.
func get(address string) (int, string) {
	response, err := http.Get(address)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(body)
}

package opencode

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

const id = "ses_one"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSite(t *testing.T) harness.Site {
	t.Helper()
	root := t.TempDir()
	site := harness.Site{Agent: "brian", Home: root, State: filepath.Join(root, "state"), Dir: t.TempDir(), Route: harness.AutoRoute}
	must(t, os.MkdirAll(spool(site), 0o700))
	return site
}

// process starts a stand-in for OpenCode, and saves a report for it with the
// given JSON members.
func process(t *testing.T, site harness.Site, members string) report {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	info, err := proc.Lookup(cmd.Process.Pid)
	must(t, err)
	text := fmt.Sprintf(`{"format":%d,"pid":%d,"started":%q,%s}`, reportFormat, info.PID, info.Started, members)
	must(t, textfile.Replace(reportPath(site, info.PID), text))
	r := report{spool: spool(site)}
	must(t, json.Unmarshal([]byte(text), &r))
	r.Started = info.Started // whatever the members claim
	return r
}

func reportPath(site harness.Site, pid int) string {
	return filepath.Join(spool(site), fmt.Sprint(pid, ".json"))
}

// showing returns the members for a terminal that shows the session.
func showing(members string) string {
	return fmt.Sprintf(`"role":"terminal","shown":%q,"last":%[1]q,"sessions":{%[1]q:{%s}}`, id, members)
}

package claude

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

type object = map[string]any

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func put(tb testing.TB, path, text string) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	must(tb, os.WriteFile(path, []byte(text), 0o700))
}

func marshal(tb testing.TB, v any) string {
	tb.Helper()
	data, err := json.Marshal(v)
	must(tb, err)
	return string(data)
}

// A world is a scratch home, with the files that Claude Code would keep in it.
type world struct {
	testing.TB
	site   harness.Site
	config string
}

func newWorld(tb testing.TB) *world {
	tb.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CLAUDE") || strings.HasPrefix(name, "TMUX") {
			tb.Setenv(name, "")
		}
	}
	home := tb.TempDir()
	tb.Setenv("HOME", home)
	ours := filepath.Join(home, `Zoë's "100%" $HOME`)
	w := &world{TB: tb, config: filepath.Join(home, ".claude"), site: harness.Site{
		Agent: "brian", Home: ours, State: filepath.Join(ours, "state"),
		Dir: filepath.Join(home, "room"), Route: harness.AutoRoute,
	}}
	must(tb, os.Mkdir(w.site.Dir, 0o700))
	return w
}

// A session is a real, idle process that stands in for Claude Code.
type session struct {
	*world
	owner  tick.Owner
	cmd    *exec.Cmd
	status object
}

func (w *world) start(id string, args ...string) *session {
	w.Helper()
	cmd := exec.Command("/bin/sh", slices.Concat([]string{"-c", "echo; read line", "claude"}, args)...)
	_, err := cmd.StdinPipe()
	must(w, err)
	ready, err := cmd.StdoutPipe()
	must(w, err)
	must(w, cmd.Start())
	s := &session{world: w, cmd: cmd}
	w.Cleanup(s.kill)
	_, err = ready.Read(make([]byte, 1))
	must(w, err)
	info, err := proc.Lookup(cmd.Process.Pid)
	must(w, err)
	s.owner = tick.Owner{
		Session: tick.Session{ID: id, PID: info.PID, Started: info.Started},
		Address: tick.Address{keyConfig: w.config, keyLog: filepath.Join(w.config, "projects", "room", id+".jsonl")},
	}
	ticks, _, _ := strings.Cut(info.Started, "@")
	s.status = object{
		"pid": info.PID, "procStart": ticks, "startedAt": time.Now().UnixMilli(), "sessionId": id, "cwd": w.site.Dir,
		"kind": "interactive", "entrypoint": "cli", "status": "idle", "messagingSocketPath": filepath.Join(w.config, "inbox"),
	}
	return s.set(nil)
}

func (s *session) kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

func (s *session) statusFile() string {
	return filepath.Join(s.config, "sessions", fmt.Sprint(s.owner.PID, ".json"))
}

// set changes fields of the status file.
func (s *session) set(fields object) *session {
	maps.Copy(s.status, fields)
	put(s, s.statusFile(), marshal(s, s.status))
	return s
}

// write appends rows to the log.
func (s *session) write(rows ...object) {
	old, _ := os.ReadFile(s.owner.Address[keyLog])
	for _, r := range rows {
		old = append(old, marshal(s, r)+"\n"...)
	}
	put(s, s.owner.Address[keyLog], string(old))
}

func (s *session) handOver(to string, at time.Time) {
	s.write(object{"type": "continued-in", "sessionId": s.owner.ID, "continuedInSessionId": to, "timestamp": at})
}

func (w *world) job(id string, state object) {
	put(w, filepath.Join(w.config, "jobs", id, "state.json"), marshal(w, state))
}

// enter gives the test the environment of a hook of this session.
func (s *session) enter() {
	s.Setenv("CLAUDE_PID", strconv.Itoa(s.owner.PID))
	s.Setenv(sessionVar, s.owner.ID)
}

func (s *session) decode(event string, fields object) harness.Event {
	s.Helper()
	s.enter()
	input := object{"hook_event_name": event, "session_id": s.owner.ID, "transcript_path": s.owner.Address[keyLog]}
	maps.Copy(input, fields)
	e, err := Harness{}.Decode(s.site, strings.NewReader(marshal(s, input)))
	must(s, err)
	return e
}

// hook runs one call of the hook, and returns its output.
func (s *session) hook(event string, r harness.Reply) string {
	s.Helper()
	var out strings.Builder
	must(s, Harness{}.Respond(s.site, s.decode(event, nil), r, &out))
	return strings.TrimSpace(out.String())
}

func (s *session) look() harness.Observation { return Harness{}.Look(s.Context(), s.site, s.owner) }

// expect checks the activity and reason that a look gives.
func (s *session) expect(activity tick.Activity, reason tick.Reason) harness.Observation {
	s.Helper()
	got := s.look()
	if got.Activity != activity || got.Reason != reason {
		s.Errorf("look gives %+v, want activity %d, reason %q", got.Presence, activity, reason)
	}
	return got
}

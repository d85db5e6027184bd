package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

type object = map[string]any

// A claudeFleet has the files of Claude Code conversations, each with its own folder, hooks
// and process. The processes only sleep. One in ten is in the turn of a beat, as when such
// turns take three minutes.
type claudeFleet struct {
	*fleet
	files   []string // that status reads, outside the home folder
	working []*agent.Agent
}

func newClaudeFleet(b *testing.B) *claudeFleet {
	b.Helper()
	f := &claudeFleet{fleet: newFleet(b, 0, "")}
	for i := range fleetSize {
		f.add(fmt.Sprint("agent-", i), i%10 == 0)
	}
	f.callTools()
	return f
}

func (f *claudeFleet) add(name string, working bool) {
	config := filepath.Join(f.Home, ".claude")
	f.Write(f.registry.Home.AgentFile(name), fmt.Sprintf("harness = \"claude-code\"\ndir = %q\n", f.Mkdir(name)))
	a, err := f.registry.Open(name)
	f.must(err)
	_, err = manage.Wire(a, f.Binary("heartbeat"))
	f.must(err)
	process, err := proc.Lookup(f.Start("sleep", "3600").PID)
	f.must(err)
	log := f.Write(name+".jsonl", `{"permissionMode":"default"}`+"\n")
	owner := tick.Owner{
		Session: tick.Session{ID: name, PID: process.PID, Started: process.Started},
		Address: tick.Address{"config": config, "log": log},
	}
	_, err = a.Arm(f.b.Context(), agent.Arming{Owner: &owner})
	f.must(err)
	f.tick(a, tick.Now())

	status := "idle"
	if working {
		status, f.working = "busy", append(f.working, a)
		_, err = a.Update(f.b.Context(), func(t *agent.Txn) error {
			stamp := t.Issue(tick.Beat, t.Now)
			t.Admit(stamp, owner, t.Now)
			t.WatchTurn(stamp, harness.Event{From: owner, Turn: name})
			return nil
		})
		f.must(err)
		f.log(a, object{"type": "user", "promptId": name, "promptSource": "system"})
		f.files = append(f.files, filepath.Join(a.Folder, "turns.json"))
	}
	ticks, _, _ := strings.Cut(process.Started, "@")
	session := f.WriteJSON(filepath.Join(config, "sessions", fmt.Sprint(process.PID, ".json")), object{
		"pid": process.PID, "procStart": ticks, "sessionId": name, "status": status, "messagingSocketPath": "inbox",
	})
	f.files = append(f.files, log, session, filepath.Join(a.Settings.Dir, ".claude", "settings.local.json"))
	if runtime.GOOS == "linux" {
		f.files = append(f.files, fmt.Sprintf("/proc/%d/stat", process.PID), fmt.Sprintf("/proc/%d/cmdline", process.PID))
	}
}

func (f *claudeFleet) log(a *agent.Agent, records ...object) {
	file, err := os.OpenFile(filepath.Join(f.Work, a.Name+".jsonl"), os.O_WRONLY|os.O_APPEND, 0)
	f.must(err)
	defer file.Close()
	for _, r := range records {
		r["timestamp"] = time.Now()
		f.must(json.NewEncoder(file).Encode(r))
	}
}

// callTools adds a tool call to each open turn, with a result of 4 KiB.
func (f *claudeFleet) callTools() {
	id := fmt.Sprint(time.Now().UnixNano())
	for _, a := range f.working {
		f.log(a, object{"type": "assistant", "message": object{
			"id": id, "stop_reason": "tool_use", "usage": object{"input_tokens": 100, "output_tokens": 10},
			"content": []object{{"type": "tool_use", "id": id, "name": "Read", "input": object{"file_path": id}}},
		}}, object{"type": "user", "message": object{
			"content": []object{{"type": "tool_result", "tool_use_id": id, "content": strings.Repeat("text", 1024)}},
		}})
	}
}

func BenchmarkStatusOfClaudeCode(b *testing.B) {
	f := newClaudeFleet(b)
	timeStatus(b, f.Sandbox, append(f.files, homeFiles(f.Sandbox)...))
}

// BenchmarkProcessorTimeOfOpenTurns has each open turn call a tool every five seconds.
func BenchmarkProcessorTimeOfOpenTurns(b *testing.B) {
	const pace, calls = 5 * time.Second, 12
	f, daemons, cpu := newClaudeFleet(b), map[string]*rig.Process{}, map[string]time.Duration{}
	for _, name := range daemonNames {
		daemons[name] = f.Start(name, "run")
	}
	time.Sleep(4 * pace)
	for name, p := range daemons {
		cpu[name] = -f.usage(p).cpu
	}
	for range calls {
		f.callTools()
		time.Sleep(pace)
	}
	b.ReportMetric(0, "ns/op")
	for name, p := range daemons {
		u := f.usage(p)
		b.ReportMetric(Millis(cpu[name]+u.cpu)/(calls*pace).Minutes()/float64(len(f.working)), "cpu-ms/turn-min-"+name)
		b.ReportMetric(u.mib, "MiB-"+name)
	}
	for _, a := range f.working {
		if s, err := a.Store.Load(); err != nil || s.Turns.Watch.Progress.Replies < calls/2 {
			b.Fatalf("the turn of %s was not followed: %+v, %v", a.Name, s.Turns.Watch, err)
		}
	}
}

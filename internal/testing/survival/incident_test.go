package survival

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/incident"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// The moments in an incident at which the watchdog must have been killed.
const (
	whileWaking  = "an incident is open, with no alert yet"
	whileRaising = "an alert is saved, and may not be queued"
	whileWaiting = "an alert waits"
	whileSending = "a channel is being tried"
)

// An outage is a home folder whose agents break and recover, over and over, while
// both daemons are killed and started again.
type outage struct {
	*rig.Sandbox
	t       *testing.T
	rand    *rand.Rand
	home    home.Dir
	agents  []*patient
	daemons map[string]*rig.Process
	writes  *fsnotify.Watcher
	landed  map[string]int // by moment
}

// A patient is one agent, and what is known of its alerts.
type patient struct {
	name      string
	broken    bool
	recovered int
	ids       []string // that were ever seen in its queue
	cut       int      // tries that a kill cut short

	mu       sync.Mutex
	lastWord string // on its webhook
}

// A line is what on_alert got.
type line struct{ Kind, Verdict, Time string }

func TestSIGKILLsThroughoutAnIncidentLoseNoAlertAndRepeatNone(t *testing.T) {
	t.Parallel()
	o := newOutage(t)
	moments := []string{whileWaking, whileRaising, whileWaiting, whileSending}
	for shots, progress := 0, time.Now(); ; shots++ {
		o.shoot()
		if o.turnTables() {
			progress = time.Now()
		}
		missing := slices.ContainsFunc(moments, func(moment string) bool { return o.landed[moment] == 0 })
		if shots >= *kills/10 && !missing && !slices.ContainsFunc(o.agents, func(p *patient) bool { return p.recovered == 0 }) {
			break
		}
		if time.Since(progress) > rig.Patience || shots > *kills+3000 {
			t.Fatalf("no progress after %d kills: %v", shots, o.landed)
		}
	}

	for _, p := range o.agents {
		o.setBroken(p, false)
	}
	alerts, repeats := 0, 0
	for _, p := range o.agents {
		told, again := o.audit(p)
		alerts, repeats = alerts+told, repeats+again
	}
	t.Logf("%d alerts, and %d repeats of a try that was cut short; kills that landed: %v", alerts, repeats, o.landed)
}

func newOutage(t *testing.T) *outage {
	t.Helper()
	s := rig.New(t)
	o := &outage{
		Sandbox: s, t: t, rand: rand.New(rand.NewPCG(3, 4)), home: home.Dir(s.HeartbeatHome()),
		daemons: map[string]*rig.Process{}, landed: map[string]int{},
	}
	var err error
	o.writes, err = fsnotify.NewWatcher()
	o.check(err)
	t.Cleanup(func() { o.writes.Close() })

	for i := range 6 {
		p := &patient{name: fmt.Sprint("a", i)}
		webhook := httptest.NewServer(p)
		t.Cleanup(webhook.Close)
		// Half of the agents go silent, and are woken first. The others fail, and are not.
		trouble := []string{"exit 0", "exec heartbeat tick $0 --failed too-long"}[i%2]
		o.Must("heartbeat", "add", p.name, "--every", "1s", "--", "sh", "-c", "test ! -e $0.broken || "+trouble+"; exec heartbeat tick $0", p.name)
		file := o.home.AgentFile(p.name)
		o.Write(file, o.Read(file)+fmt.Sprintf("notify = [%q]\non_alert = ['sh', '-c', 'cat >>$0.alerts; sleep 0.05', %q]\n", webhook.URL, p.name))
		o.Write(p.name+".alerts", "")
		o.check(o.writes.Add(o.home.State(p.name)))
		o.agents = append(o.agents, p)
	}
	o.check(errors.Join(os.MkdirAll(o.home.Alerts(), 0o700), o.writes.Add(o.home.Alerts())))
	for _, program := range []string{"heartbeat", "watchdog"} {
		o.daemons[program] = o.Start(program, "run")
	}
	return o
}

func (o *outage) check(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (p *patient) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	if body, err := io.ReadAll(r.Body); err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.lastWord, _, _ = strings.Cut(string(body), "\n")
	}
}

func (p *patient) webhookSays(kind spool.Kind) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return (p.lastWord == "" || strings.HasSuffix(p.lastWord, "has recovered")) == (kind == spool.AllClear)
}

// shoot kills a daemon, looks at what it left, and starts it again. The work that
// matters takes milliseconds in a life of seconds, so most shots follow a write.
func (o *outage) shoot() {
	program, file := "watchdog", []string{"incident.json", "agent-", "no file"}[o.rand.IntN(3)]
	if o.rand.IntN(5) == 0 {
		program, file = "heartbeat", "delivery.json"
	}
	began := time.Now()
	limit := time.After(time.Duration(o.rand.Int64N(int64(3 * time.Second))))
	for writes := 1 + o.rand.IntN(4); writes > 0; {
		select {
		case write := <-o.writes.Events:
			if write.Has(fsnotify.Create) && strings.HasPrefix(filepath.Base(write.Name), file) {
				writes--
			}
		case <-o.writes.Errors: // an overflow only moves the shot
		case <-limit:
			writes = 0
		}
	}
	time.Sleep(time.Duration(o.rand.Int64N(int64(2 * time.Millisecond))))

	daemon := o.daemons[program]
	if !daemon.Running() {
		o.t.Fatalf("%v ended by itself:\n%s", daemon, daemon.Output())
	}
	daemon.Kill()
	o.landed[program]++
	if time.Since(began) > time.Second {
		o.landed["over a second after the last"]++
	}
	if program == "watchdog" {
		o.inspect(daemon.PID)
	}
	o.daemons[program] = o.Start(program, "run")
}

// inspect checks alerts/ after the death of a watchdog, and notes what it was doing.
func (o *outage) inspect(pid int) {
	o.check(spool.New(o.home.Alerts()).Read())
	moments := map[string]bool{}
	for _, p := range o.agents {
		record, err := incident.Load(o.home.State(p.name))
		o.check(err)
		q := o.queue(p)
		if id := record.AlertID(); id != "" && !slices.Contains(p.ids, id) && len(record.Unqueued) == 0 {
			o.t.Fatalf("the incident of %s has had the alert %s, which is nowhere", p.name, id)
		}
		moments[whileWaking] = moments[whileWaking] || record.Incident.Wakes > 0 && record.AlertID() == ""
		moments[whileRaising] = moments[whileRaising] || len(record.Unqueued) > 0
		for _, it := range q.Pending {
			moments[whileWaiting] = true
			for _, d := range it.Deliveries {
				if d.Claimed && d.PID == pid {
					moments[whileSending] = true
					p.cut++
				}
			}
		}
	}
	for moment, hit := range moments {
		if hit {
			o.landed[moment]++
		}
	}
}

// queue reads an agent's file in alerts/, which must still hold every alert that it ever did.
func (o *outage) queue(p *patient) (q spool.Queue) {
	if file := filepath.Join(o.home.Alerts(), "agent-"+p.name+".json"); o.Exists(file) {
		o.check(json.Unmarshal([]byte(o.Read(file)), &q))
	}
	var ids []string
	for _, it := range q.Pending {
		ids = append(ids, it.ID)
	}
	for id := range q.Finished {
		if ids = append(ids, id); q.Delivered[id].IsZero() {
			o.t.Fatalf("the alert %s of %s was finished, and not delivered", id, p.name)
		}
	}
	for _, id := range p.ids {
		if !slices.Contains(ids, id) {
			o.t.Fatalf("the alert %s of %s is lost", id, p.name)
		}
	}
	p.ids = ids
	return q
}

func (o *outage) lines(p *patient) (lines []line) {
	for text := range strings.Lines(o.Read(p.name + ".alerts")) {
		var l line
		if strings.HasSuffix(text, "\n") {
			o.check(json.Unmarshal([]byte(text), &l))
			lines = append(lines, l)
		}
	}
	return lines
}

// heard reports whether the last word on both of an agent's channels is of this kind.
func (o *outage) heard(p *patient, kind spool.Kind) bool {
	lines := append([]line{{Kind: string(spool.AllClear)}}, o.lines(p)...)
	return lines[len(lines)-1].Kind == string(kind) && p.webhookSays(kind)
}

// turnTables mends each agent whose trouble has been told, and breaks each whose
// recovery has. It reports whether there was any.
func (o *outage) turnTables() (turned bool) {
	for _, p := range o.agents {
		switch {
		case p.broken && o.heard(p, spool.Trouble):
		case !p.broken && o.heard(p, spool.AllClear):
			p.recovered += min(len(p.ids), 1)
		default:
			continue
		}
		o.setBroken(p, !p.broken)
		turned = true
	}
	return turned
}

func (o *outage) setBroken(p *patient, broken bool) {
	if p.broken = broken; broken {
		o.Write(p.name+".broken", "")
	} else {
		o.check(os.RemoveAll(filepath.Join(o.Work, p.name+".broken")))
	}
}

// audit waits for the last all-clear, and compares what on_alert got with alerts/.
func (o *outage) audit(p *patient) (alerts, repeats int) {
	var got, distinct []line
	o.Eventually("each alert of "+p.name+" to be delivered, and the last to be an all-clear", func() bool {
		q := o.queue(p)
		got = o.lines(p)
		distinct = slices.Compact(slices.Clone(got))
		return len(q.Pending) == 0 && len(q.Finished) == len(distinct) && o.heard(p, spool.AllClear)
	})
	for i := 1; i < len(distinct); i++ {
		if a, b := distinct[i-1], distinct[i]; a.Kind == b.Kind && (a.Verdict == b.Verdict || a.Kind == string(spool.AllClear)) {
			o.t.Errorf("%s had two alerts for one thing: %v and %v", p.name, a, b)
		}
	}
	if repeats = len(got) - len(distinct); repeats > p.cut {
		o.t.Errorf("%s had %d alerts twice, and only %d tries were cut short", p.name, repeats, p.cut)
	}
	return len(distinct), repeats
}

package codex

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// A thread is a conversation, as the daemon describes it.
type thread struct {
	ID         string
	Dir        string `json:"cwd"`
	Log        string `json:"path"`
	Status     status // empty unless the daemon is its host
	ForkedFrom string `json:"forkedFromId"`
	Parent     string `json:"parentThreadId"` // set for a subagent
	Ephemeral  bool   // never saved, such as one that makes up a title
	Originator string

	unread bool // no terminal with the focus has shown its last turn
}

type status struct {
	Type  string
	Flags []string `json:"activeFlags"` // each is something that waits for the human
}

// The types of status.
const (
	unloaded = "notLoaded"
	idle     = "idle"
	active   = "active"
	failed   = "systemError" // its last turn did; it still takes messages
)

// interactive also holds for a side conversation, which is an unsaved fork.
func (t thread) interactive() bool {
	return t.Parent == "" && t.Originator != "codex_exec" && (!t.Ephemeral || t.ForkedFrom != "")
}

// A host is a process that runs threads.
type host struct {
	home    home
	process proc.Info
	daemon  *daemon // nil for any other process
	threads []thread
}

// thread returns the zero value if the host does not run id.
func (h host) thread(id string) thread {
	for _, t := range h.threads {
		if t.ID == id {
			return t
		}
	}
	return thread{}
}

func (h host) runs(id string) bool { return id != "" && h.thread(id).ID == id }

func (h host) session(id string) tick.Session {
	return tick.Session{ID: id, PID: h.process.PID, Started: h.process.Started}
}

func (h host) owner(t thread) tick.Owner {
	o := tick.Owner{Session: h.session(t.ID), Address: programs(h.process.PID)}
	o.Address[keyHome] = string(h.home)
	set(o.Address, keyLog, t.Log)
	return o
}

// programs returns the address of the Codex and the tmux that a host's own user
// would start, which a service's PATH may lack. Its pane is only that of the
// terminal that started the host, and is never used.
func programs(pid int) tick.Address {
	env, _ := proc.Environ(pid) // then the address has neither, and our PATH is used
	a := pane.FromEnviron(env)
	set(a, keyProgram, pane.Which(env, name))
	return a
}

func set(a tick.Address, key, value string) {
	if value != "" {
		a[key] = value
	}
}

// sharedHost connects to the daemon. If none runs, the host has no threads.
func (h home) sharedHost(ctx context.Context) (host, error) {
	d, err := dial(ctx, h)
	if errors.Is(err, errNoDaemon) {
		return host{home: h}, nil
	}
	if err != nil {
		return host{}, err
	}
	threads, err := d.threads()
	if err != nil {
		d.close()
		return host{}, err
	}
	return host{h, d.Info, d, threads}, nil
}

// privateHost describes a process other than the daemon, by its open files.
// Where those cannot be read, it is taken to run likely while that is locked.
func (h home) privateHost(s tick.Session, likely thread) host {
	p, err := proc.Find(s.PID, s.Started)
	if err != nil {
		return host{home: h}
	}
	found := host{home: h, process: p}
	ids, err := h.hosted(s.PID)
	if err != nil && isThreadID(likely.ID) && exists(filepath.Join(h.locks(), likely.ID+".lock")) {
		ids = []string{likely.ID}
	}
	for _, id := range ids {
		var log string
		if id == likely.ID {
			log = likely.Log
		}
		if log == "" {
			log = h.log(id)
		}
		if t := describe(id, log); t.interactive() {
			found.threads = append(found.threads, t)
		}
	}
	return found
}

// locate returns the host that runs owner's thread now, else owner's own, else
// one with no process. Only one can, because it holds the thread's lock. The
// caller closes its daemon.
func locate(ctx context.Context, site harness.Site, owner tick.Owner) (host, error) {
	h := homeOf(owner.Address)
	shared, err := h.sharedHost(ctx)
	if shared.runs(owner.ID) {
		return shared, nil
	}
	likely := thread{ID: owner.ID, Log: owner.Address[keyLog]}
	own := shared
	if !owner.SharesProcess(shared.session(owner.ID)) {
		shared.daemon.close()
		// A daemon that cannot be asked matters only if it may be the host.
		if err != nil && !isTerminal(owner.PID) {
			return host{}, err
		}
		if own = h.privateHost(owner.Session, likely); own.runs(owner.ID) {
			return own, nil
		}
	}
	for _, t := range h.terminals(site.Dir) {
		if other := h.privateHost(t.session(owner.ID), likely); other.runs(owner.ID) {
			own.daemon.close()
			return other, nil
		}
	}
	return own, nil
}

// RunsIn implements [harness.Detector].
func (Harness) RunsIn(dir string) bool { return len(homeOf(nil).terminals(dir)) > 0 }

// Conversations implements [harness.Host]. Until the hooks are trusted, it leaves
// out a thread with no log: trusting takes a restart, which that would not survive.
func (Harness) Conversations(ctx context.Context, site harness.Site) ([]tick.Owner, error) {
	if _, err := os.Stat(site.Dir); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	h := homeOf(nil)
	shared, err := h.sharedHost(ctx)
	defer shared.daemon.close()
	hosts := []host{shared}
	for _, t := range h.terminals(site.Dir) {
		hosts = append(hosts, h.privateHost(t.session(""), thread{}))
	}
	s, _ := h.settings() // Check names a file that cannot be read
	trusted := s.knowsPromptHook(site)
	var found []tick.Owner
	for _, host := range hosts {
		for _, t := range host.threads {
			if !t.Ephemeral && (trusted || exists(t.Log)) && proc.SameFile(cmp.Or(t.Dir, site.Dir), site.Dir) {
				found = append(found, host.owner(t))
			}
		}
	}
	slices.SortFunc(found, func(a, b tick.Owner) int { return cmp.Compare(a.ID, b.ID) })
	return found, err
}

// Caller implements [harness.Host]. Inside Codex's sandbox the host is out of
// sight, and only the id is known.
func (Harness) Caller() (tick.Owner, bool) {
	id := os.Getenv("CODEX_THREAD_ID")
	if !isThreadID(id) {
		return tick.Owner{}, false
	}
	p, r := parent()
	return host{home: homeOf(nil), process: p}.owner(thread{ID: id}), r != oneShot
}

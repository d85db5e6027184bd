package codex

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/files"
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
	Ephemeral  bool   // never saved, such as one that generates a title
	Originator string

	unread bool // no focused terminal has shown its last turn
}

type status struct {
	Type  string
	Flags []string `json:"activeFlags"` // each names something that waits for the user
}

// The types of status.
const (
	unloaded = "notLoaded"
	idle     = "idle"
	active   = "active"
	failed   = "systemError" // its last turn failed, but it still takes messages
)

// interactive reports whether a user can be in the thread. That includes a side
// conversation, which is an unsaved fork.
func (t thread) interactive() bool {
	return t.Parent == "" && t.Originator != "codex_exec" && (!t.Ephemeral || t.ForkedFrom != "")
}

// A host is a process that runs threads.
type host struct {
	proc.Info
	home    home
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

func (h host) owner(t thread) tick.Owner {
	o := tick.Owner{Session: h.Session(t.ID), Address: programPaths(h.PID)}
	harness.Fill(o.Address, tick.Address{keyHome: string(h.home), keyLog: t.Log})
	return o
}

// programPaths returns an address with the paths of Codex and tmux on the host's
// own PATH, which a service's PATH may lack. The pane in it is that of the
// terminal which started the host, and is never used.
func programPaths(pid int) tick.Address {
	env, _ := proc.Environ(pid) // if this fails, our own PATH is used
	a := pane.FromEnviron(env)
	harness.Fill(a, tick.Address{keyProgram: launch.Env(env).Which(name)})
	return a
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
	return host{d.Info, h, d, threads}, nil
}

// privateHost describes a host other than the daemon, from its open files. If
// those cannot be read, it assumes that the host runs the expected thread for as
// long as that thread's lock file exists.
func (h home) privateHost(s tick.Session, expected thread) host {
	p, err := proc.Find(s.PID, s.Started)
	if err != nil {
		return host{home: h}
	}
	found := host{home: h, Info: p}
	ids, err := h.hosted(s.PID)
	if err != nil && isThreadID(expected.ID) && files.Exists(filepath.Join(h.locks(), expected.ID+".lock")) {
		ids = []string{expected.ID}
	}
	for _, id := range ids {
		log := expected.Log
		if id != expected.ID || log == "" {
			log = h.log(id)
		}
		if t := readThread(id, log); t.interactive() {
			found.threads = append(found.threads, t)
		}
	}
	return found
}

// findHost returns the host that runs owner's thread now. There is at most one,
// because it holds the thread's lock. Failing that it returns owner's recorded
// host, or one with no process. The caller closes the host's daemon.
func findHost(ctx context.Context, site harness.Site, owner tick.Owner) (host, error) {
	h := homeOf(owner.Address)
	shared, err := h.sharedHost(ctx)
	if shared.runs(owner.ID) {
		return shared, nil
	}
	expected := thread{ID: owner.ID, Log: owner.Address[keyLog]}
	own := shared
	if !owner.SharesProcess(shared.Session(owner.ID)) {
		shared.daemon.close()
		// A daemon that cannot be asked matters only if it may be the host.
		if err != nil && !isTerminal(owner.PID) {
			return host{}, err
		}
		if own = h.privateHost(owner.Session, expected); own.runs(owner.ID) {
			return own, nil
		}
	}
	for _, t := range h.terminals(site.Dir) {
		if other := h.privateHost(t.session(owner.ID), expected); other.runs(owner.ID) {
			own.daemon.close()
			return other, nil
		}
	}
	return own, nil
}

// RunsIn implements [harness.Detector].
func (Harness) RunsIn(dir string) bool { return len(homeOf(nil).terminals(dir)) > 0 }

// Conversations implements [harness.Finder]. Until the hooks are trusted, it
// leaves out threads with no log, because trusting them takes a restart, which
// such a thread would not survive.
func (Harness) Conversations(ctx context.Context, site harness.Site) ([]tick.Owner, error) {
	if _, err := os.Stat(site.Dir); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, rpcTimeout)
	defer cancel()
	h := homeOf(nil)
	shared, err := h.sharedHost(ctx)
	defer shared.daemon.close()
	hosts := []host{shared}
	for _, t := range h.terminals(site.Dir) {
		hosts = append(hosts, h.privateHost(t.session(""), thread{}))
	}
	s, _ := h.settings() // Check reports a file that cannot be read
	trusted := s.everTrustedPromptHook(site)
	var found []tick.Owner
	for _, host := range hosts {
		for _, t := range host.threads {
			if !t.Ephemeral && (trusted || files.Exists(t.Log)) && files.Same(cmp.Or(t.Dir, site.Dir), site.Dir) {
				found = append(found, host.owner(t))
			}
		}
	}
	slices.SortFunc(found, func(a, b tick.Owner) int { return cmp.Compare(a.ID, b.ID) })
	return found, err
}

// Caller implements [harness.Finder]. Inside Codex's sandbox the host process is
// not visible, so only the id is known.
func (Harness) Caller() (tick.Owner, bool) {
	id := os.Getenv("CODEX_THREAD_ID")
	if !isThreadID(id) {
		return tick.Owner{}, false
	}
	p, r := parentCodex()
	return host{home: homeOf(nil), Info: p}.owner(thread{ID: id}), r != oneShot
}

package spool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const (
	format = 1

	// A process that holds the lock for longer is assumed to be frozen, and that may
	// be exactly what the alert has to report.
	lockTimeout = time.Second

	machineFile, agentPrefix, suffix = "machine.json", "agent-", ".json"
)

// A Store is a folder of queues that several processes may share. It keeps in
// memory what it cannot write, so that alerts still go out when the disk is full.
type Store struct {
	dir string

	mu      sync.Mutex
	unsaved map[string]*Queue // by agent
}

// New returns the store in dir, which is made when first needed.
func New(dir string) *Store { return &Store{dir: dir, unsaved: map[string]*Queue{}} }

// Update applies change to the queue of an agent, or for "" to that of the
// machine. The change always takes effect. An error only means that it was not
// saved.
func (s *Store) Update(agent string, change func(*Queue)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.lock()()

	path := filepath.Join(s.dir, fileName(agent))
	q, before, err := load(path)
	if newer := s.unsaved[agent]; newer != nil {
		for _, it := range q.Pending {
			if !newer.has(it.ID) {
				newer.Pending = append(newer.Pending, it)
			}
		}
		q = newer
	}
	change(q)
	if err == nil { // what could not be read is not overwritten
		err = save(path, q, before)
	}
	if err != nil {
		s.unsaved[agent] = q
		return fmt.Errorf("alerts are kept in memory only: %w", err)
	}
	delete(s.unsaved, agent)
	return nil
}

// lock excludes other processes if it can, and otherwise carries on unlocked. That
// risks a lost update, whereas giving up would certainly lose the alert.
func (s *Store) lock() (unlock func()) {
	_ = os.MkdirAll(s.dir, 0o700)
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	file := flock.New(filepath.Join(s.dir, "lock"))
	_, _ = file.TryLockContext(ctx, 2*time.Millisecond)
	return func() { file.Close() }
}

// Agents lists those that have a queue.
func (s *Store) Agents() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	agents := slices.Collect(maps.Keys(s.unsaved))
	files, _ := os.ReadDir(s.dir) // if this fails, so does Update, which reports it
	for _, file := range files {
		if agent, ok := AgentOf(file.Name()); ok {
			agents = append(agents, agent)
		}
	}
	slices.Sort(agents)
	return slices.Compact(agents)
}

func fileName(agent string) string {
	if agent == "" {
		return machineFile
	}
	return agentPrefix + url.PathEscape(agent) + suffix
}

// AgentOf returns whose queue the file at path is, if it is one.
func AgentOf(path string) (agent string, ok bool) {
	name := filepath.Base(path)
	if name == machineFile {
		return "", true
	}
	agent, err := url.PathUnescape(strings.TrimSuffix(strings.TrimPrefix(name, agentPrefix), suffix))
	return agent, err == nil && fileName(agent) == name
}

// load always returns a queue. A damaged file gives an empty one and no error,
// so that it is replaced.
func load(path string) (q *Queue, data []byte, err error) {
	data, err = os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	q = new(Queue)
	parseErr := json.Unmarshal(data, q)
	if q.Format > format {
		err = fmt.Errorf("%s has format %d, and this version reads format %d", path, q.Format, format)
	}
	if parseErr != nil || q.Format != format || slices.Contains(q.Pending, nil) {
		q = &Queue{Format: format}
	}
	return q, data, err
}

// save skips an unchanged queue, because each write wakes every watcher.
func save(path string, q *Queue, before []byte) error {
	data, err := json.Marshal(q)
	if err != nil || bytes.Equal(data, before) || (before == nil && len(q.Pending)+len(q.Finished) == 0) {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// Stuck returns an error that says what is held up, if an alert of the agent
// (or with "", of the machine) has been in dir for over a minute and some
// channel has yet to take it. It reads one file and writes none.
func Stuck(dir, agent string, now time.Time) error {
	q, _, err := load(filepath.Join(dir, fileName(agent)))
	if err != nil || len(q.Pending) == 0 || now.Sub(q.Pending[0].Queued) <= time.Minute {
		return err
	}
	oldest := q.Pending[0]
	var causes []string
	for _, d := range oldest.Deliveries {
		if !d.Done && d.Error != "" {
			causes = append(causes, d.Error)
		}
	}
	slices.Sort(causes)
	return fmt.Errorf("an alert from %s is not delivered yet (%s)",
		oldest.Queued.Local().Format("2 Jan 15:04"), cmp.Or(strings.Join(causes, "; "), "nothing has tried to send it"))
}

package spool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
)

// A process that holds the lock and writes nothing for this long is assumed to be frozen,
// and that may be exactly what the alert has to report. It is then not waited for a while.
const lockTimeout, lockRespite = 3 * time.Second, 30 * time.Second

// A Store is a folder of queues that several processes may share. It keeps in
// memory what it cannot write, so that alerts still go out when the disk is full.
// It is safe for concurrent use.
type Store struct {
	dir string

	mu         sync.Mutex
	queues     map[string]*Queue // by name, as last read or changed
	unsaved    map[string]bool
	lockFailed time.Time
}

// New returns the store in dir, which is made when first needed. With "", it has
// no folder and does no I/O.
func New(dir string) *Store {
	return &Store{dir: dir, queues: map[string]*Queue{}, unsaved: map[string]bool{}}
}

// Update applies change to a queue. The change always takes effect. An error only
// means that it was not saved.
func (s *Store) Update(name string, change func(*Queue)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.update(name, change)
}

func (s *Store) update(name string, change func(*Queue)) error {
	if s.dir == "" {
		if s.queues[name] == nil {
			s.queues[name] = new(Queue)
		}
		change(s.queues[name])
		return nil
	}
	defer s.lock()()
	f := s.read(name)
	change(s.queues[name])
	err := f.save(s.queues[name])
	if s.unsaved[name] = err != nil; err != nil {
		return fmt.Errorf("alerts are kept in memory only: %w", err)
	}
	return nil
}

// read brings a queue up to date with its file.
func (s *Store) read(name string) file {
	q, f := load(s.dir, name)
	if kept := s.queues[name]; s.unsaved[name] || kept != nil && f.err != nil {
		for _, it := range q.Pending {
			if !kept.has(it.ID) && (it.Seq == 0 || it.Seq > kept.Cursor) {
				kept.Pending, kept.Cursor = append(kept.Pending, it), max(kept.Cursor, it.Seq)
			}
		}
		return f
	}
	s.queues[name] = q
	return f
}

// Read learns what other processes did to the named queues, or with no names to
// all. The error names the files that cannot be used.
func (s *Store) Read(names ...string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == "" {
		return nil
	}
	if len(names) == 0 {
		files, _ := os.ReadDir(s.dir) // if this fails, so does Update, which reports it
		for _, file := range files {
			if name, ok := QueueOf(file.Name()); ok {
				names = append(names, name)
			} else if abandoned(file) {
				_ = os.Remove(filepath.Join(s.dir, file.Name()))
			}
		}
	}
	for _, name := range names {
		err = errors.Join(err, s.read(name).err)
	}
	return err
}

// lock excludes other processes if it can, and otherwise carries on unlocked. That
// risks a lost update, whereas giving up would certainly lose the alert.
func (s *Store) lock() (unlock func()) {
	_ = os.MkdirAll(s.dir, 0o700)
	file := flock.New(filepath.Join(s.dir, "lock"))
	locked, _ := file.TryLock()
	for !locked && time.Since(s.lockFailed) > lockRespite {
		written := s.written()
		ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
		if locked, _ = file.TryLockContext(ctx, 2*time.Millisecond); !locked && s.written().Equal(written) {
			s.lockFailed = time.Now()
		}
		cancel()
	}
	return func() { file.Close() }
}

// written returns when a file in the folder was last replaced, or zero.
func (s *Store) written() (at time.Time) {
	if info, err := os.Stat(s.dir); err == nil {
		at = info.ModTime()
	}
	return at
}

// Open returns the trouble on a subject that has had no all-clear, as last read.
func (s *Store) Open(name string, subject Subject) *Alert {
	s.mu.Lock()
	defer s.mu.Unlock()
	if q := s.queues[name]; q != nil {
		return q.Open(subject)
	}
	return nil
}

// Troubles returns those of the named queues, or with no name of all, that have had no
// all-clear, as last read.
func (s *Store) Troubles(names ...string) (open []Alert) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(s.queues))
	}
	for _, name := range names {
		if q := s.queues[name]; q != nil {
			for _, subject := range slices.Sorted(maps.Keys(q.Subjects)) {
				if trouble := q.Open(subject); trouble != nil {
					open = append(open, *trouble)
				}
			}
		}
	}
	return open
}

// Cursor returns [Queue.Cursor], as last read.
func (s *Store) Cursor(name string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if q := s.queues[name]; q != nil {
		return q.Cursor
	}
	return 0
}

// Delivered is [Delivered] for a queue as last read.
func (s *Store) Delivered(name, id string) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if q := s.queues[name]; q != nil {
		return q.Delivered[id]
	}
	return time.Time{}
}

// Next claims the messages that are due, each of which needs a [Store.Record]. It
// also returns the alerts that it gave up on for want of any channel, and when to
// ask again if nothing changes, which is zero if nothing waits.
//
// Here and in Record, a queue that cannot be saved goes on working from memory.
func (s *Store) Next(routes Routes, now time.Time) (batches []Batch, unroutable []Alert, again time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for name, q := range s.queues {
		if len(q.Pending) > 0 {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, nil, time.Time{}
	}
	slices.Sort(names)
	cache := &routeCache{routes: routes}
	for _, name := range names {
		if !s.queues[name].settled(cache) {
			_ = s.update(name, func(q *Queue) { unroutable = append(unroutable, q.settle(cache, now)...) })
		}
	}

	planned, again := plan(s.queues, names, cache, now)
	for _, b := range planned {
		b.Parts = slices.DeleteFunc(b.Parts, func(p Part) (lost bool) {
			_ = s.update(p.Alert.Queue(), func(q *Queue) { lost = !q.claim(p.ID, b.Channel, now) })
			return lost
		})
		if len(b.Parts) > 0 {
			batches = append(batches, b)
		}
		again = clock.Soonest(again, now.Add(b.Channel.Timeout+claimMargin))
	}
	return batches, unroutable, again
}

// Record notes the outcome of a try, and returns how each part stands on the
// channel. A try that ended with [context.Canceled] does not count.
func (s *Store) Record(b Batch, err error, routes Routes, now time.Time) []Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	key, cache := b.Channel.Key, &routeCache{routes: routes}
	outcomes := make([]Delivery, len(b.Parts))
	for i, p := range b.Parts {
		_ = s.update(p.Alert.Queue(), func(q *Queue) {
			it := q.find(p.ID)
			switch {
			case it == nil: // another process has finished it
				return
			case err == nil:
				q.accepted(it, b, p, now)
			case errors.Is(err, context.Canceled):
				put(&it.Deliveries, key, it.Deliveries[key].released())
			default:
				q.failed(it, key, err, now)
			}
			outcomes[i] = it.Deliveries[key]
			if len(cache.targets(it)) > 0 { // else it is for Next to report
				q.settle(cache, now)
			}
		})
	}
	return outcomes
}

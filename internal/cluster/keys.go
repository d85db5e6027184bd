package cluster

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// Every member follows the keys under shared. Those under statuses are read on request.
const (
	root     = "/heartbeat/1/"
	shared   = root + "shared/"
	statuses = root + "status/"
)

// A table is the keys of one kind, with a JSON value of type T under each name.
type table[T any] string

// The tables by machine. All but the first and the last are under that machine's lease.
const (
	machines  table[Machine] = shared + "machines/"
	presences table[Claim]   = shared + "up/"
	twins     table[Claim]   = shared + "twins/" // a second machine that wants the name
	losses    table[Loss]    = shared + "losses/"
)

// The tables by agent. All but the first are under a machine's lease.
const (
	records  table[tick.Record] = shared + "records/"
	owners   table[Claim]       = shared + "owners/"
	requests table[Claim]       = shared + "requests/"
)

func summaries(machine string) table[Summary] { return table[Summary](statuses + machine + "/") }

// A Machine is what outlasts a machine's lease.
type Machine struct {
	TTL    time.Duration `json:"ttl_ns"`
	Sleeps bool          `json:"sleeps,omitempty"`
	// Left is set when its watchdog is stopped on purpose.
	Left bool `json:"left,omitempty"`
	// Agents counts its agents, and Names has the first few.
	Agents int    `json:"agents"`
	Names  string `json:"names,omitempty"`
}

// A Claim says whose a name or an agent is.
type Claim struct {
	Machine string `json:"machine"`
	// Instance tells two machines of one name apart.
	Instance string `json:"instance"`
}

// A Summary is what other machines are told of an agent. It has nothing that changes with
// each beat, so healthy agents cause no traffic, and no detail, which may quote anything.
type Summary struct {
	Verdict    tick.Verdict    `json:"verdict"`
	Reason     tick.Reason     `json:"reason,omitempty"`
	Generation tick.Generation `json:"generation"`
	Attention  bool            `json:"attention,omitempty"`
	Shared     bool            `json:"shared,omitempty"`
}

// An Entry is a value as it was read. The zero Entry stands for no key.
type Entry[T any] struct {
	Value    T
	Lease    LeaseID
	Revision Revision
}

// Exists reports whether there was a key.
func (e Entry[T]) Exists() bool { return e.Revision != 0 }

// A snapshot holds the keys under one prefix.
type snapshot struct {
	revision Revision
	items    map[string]Item
}

// refresh brings a snapshot up to date. While nothing changes, the answer has no keys
// in it, however many there are. Unlike a watch, this needs no history, so it outlasts
// compaction. It reports whether the store has gone back in time.
func (s *snapshot) refresh(ctx context.Context, store Store, prefix string) (fell bool, err error) {
	listing, err := store.Read(ctx, prefix, s.revision)
	if err != nil {
		return false, err
	}
	if s.revision == 0 {
		s.items = make(map[string]Item, len(listing.Items))
	}
	for _, item := range listing.Items {
		s.items[item.Key] = item
	}
	if fell = listing.Revision < s.revision; s.revision != 0 && (fell || len(s.items) != listing.Count) {
		s.revision = 0 // keys were deleted
		_, err = s.refresh(ctx, store, prefix)
		return fell, err
	}
	s.revision = listing.Revision
	return false, nil
}

func (t table[T]) key(name string) string { return string(t) + name }

// get reads a value that cannot be understood as the zero value, which the next put replaces.
func (t table[T]) get(s *snapshot, name string) Entry[T] {
	item := s.items[t.key(name)]
	e := Entry[T]{Lease: item.Lease, Revision: item.Revision}
	if e.Exists() && json.Unmarshal(item.Value, &e.Value) != nil {
		e.Value = *new(T)
	}
	return e
}

// names returns the names in the table, in order.
func (t table[T]) names(s *snapshot) []string {
	return slices.Sorted(t.where(s, func(Item) bool { return true }))
}

func (t table[T]) items(s *snapshot) (items []Item) {
	for _, name := range t.names(s) {
		items = append(items, s.items[t.key(name)])
	}
	return items
}

func (t table[T]) where(s *snapshot, matches func(Item) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for item := range maps.Values(s.items) {
			if name, ok := strings.CutPrefix(item.Key, string(t)); ok && matches(item) && !yield(name) {
				return
			}
		}
	}
}

func (t table[T]) item(name string, value T, lease LeaseID) Item {
	data, _ := json.Marshal(value) // it holds only text, numbers and times
	return Item{Key: t.key(name), Value: data, Lease: lease}
}

// unchanged returns the condition that keys are as the snapshot has them.
func (s *snapshot) unchanged(keys ...string) map[string]Revision {
	revisions := map[string]Revision{}
	for _, key := range keys {
		revisions[key] = s.items[key].Revision
	}
	return revisions
}

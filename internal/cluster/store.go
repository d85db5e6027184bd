// Package cluster gives each shared agent one owner among several machines, and has the
// machines watch each other. etcd does the agreeing, behind [Store].
//
// It does not promise that an agent always has an owner: in doubt it has none. Nor can it
// stop a machine, so it rests on each one letting go by its own clock, before etcd lets another
// take over. [Decide] and [JudgeLoss] make every decision, and a [Member] carries them out.
package cluster

import (
	"context"
	"errors"
	"time"
)

// A LeaseID names a lease, whose end deletes the keys that were put under it. 0 is none.
type LeaseID int64

// A Revision counts the changes of a whole store.
type Revision int64

// ErrLeaseLost is returned for a lease that the store does not know.
var ErrLeaseLost = errors.New("the lease has expired")

// A Store is what a cluster needs of etcd. Reads are linearizable. After an error,
// a change may or may not have been made.
type Store interface {
	Grant(ctx context.Context, ttl time.Duration) (LeaseID, error)
	Renew(context.Context, LeaseID) error
	// Read returns the keys with a prefix that were put after a revision.
	Read(ctx context.Context, prefix string, after Revision) (Listing, error)
	// Commit reports whether the conditions held, and so the changes were made.
	Commit(context.Context, Txn) (bool, error)
}

// An Item is a key and its value.
type Item struct {
	Key      string
	Value    []byte
	Lease    LeaseID
	Revision Revision // of the last put
}

// A Listing is the result of [Store.Read].
type Listing struct {
	Revision Revision
	// Count is the number of keys with the prefix, whenever they were put.
	Count int
	Items []Item
}

// A Txn is a set of changes that are made together or not at all.
type Txn struct {
	// If holds the revision that each key must have, with 0 for no key.
	If     map[string]Revision
	Put    []Item
	Delete []string
}

// maxChanges is below etcd's default limit for one transaction.
const maxChanges = 100

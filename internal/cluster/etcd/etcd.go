// Package etcd is the [cluster.Store] that etcd's official client gives.
package etcd

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/cluster"
)

// A Store talks to one endpoint at a time, and moves to the next when a call fails. The client's
// own balancer would go on sending a share of the calls to a node that is cut off, and would
// not read a certificate that has been renewed. It is safe for concurrent use.
type Store struct {
	settings config.Cluster
	timeout  time.Duration

	mu     sync.Mutex
	at     int // the endpoint in use
	client *clientv3.Client
}

// New returns a store that gives each endpoint this long to answer. It connects when it is first used.
func New(settings config.Cluster, timeout time.Duration) *Store {
	return &Store{settings: settings, timeout: timeout}
}

// Close ends the connection. A later call makes a new one.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.disconnect()
}

func (s *Store) disconnect() {
	if s.client != nil {
		_ = s.client.Close() // it only reports that calls were cancelled
		s.client = nil
	}
}

func (s *Store) connect() (*clientv3.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != nil {
		return s.client, nil
	}
	security, err := loadTLS(s.settings)
	if err != nil {
		return nil, err
	}
	s.client, err = clientv3.New(clientv3.Config{
		Endpoints: s.settings.Endpoints[s.at : s.at+1], TLS: security,
		Logger: zap.NewNop(), DialOptions: []grpc.DialOption{grpc.WithNoProxy()},
	})
	return s.client, err
}

func (s *Store) moveOn(failed *clientv3.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == failed {
		s.disconnect()
		s.at = (s.at + 1) % len(s.settings.Endpoints)
	}
}

// call tries each endpoint once. To repeat a request is safe, since each change has conditions or is the same twice.
func (s *Store) call(ctx context.Context, request func(context.Context, *clientv3.Client) error) (err error) {
	for range s.settings.Endpoints {
		var client *clientv3.Client
		if client, err = s.connect(); err != nil {
			return err
		}
		limited, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), s.timeout)
		err = request(limited, client)
		cancel()
		switch {
		case err == nil, ctx.Err() != nil:
			return err
		case errors.Is(err, rpctypes.ErrLeaseNotFound):
			return cluster.ErrLeaseLost
		}
		s.moveOn(client)
	}
	return s.explain(ctx, err)
}

// Grant implements [cluster.Store].
func (s *Store) Grant(ctx context.Context, ttl time.Duration) (id cluster.LeaseID, err error) {
	err = s.call(ctx, func(ctx context.Context, c *clientv3.Client) error {
		reply, err := c.Grant(ctx, int64(ttl/time.Second))
		if err == nil {
			id = cluster.LeaseID(reply.ID)
		}
		return err
	})
	return id, err
}

// Renew implements [cluster.Store].
func (s *Store) Renew(ctx context.Context, id cluster.LeaseID) error {
	return s.call(ctx, func(ctx context.Context, c *clientv3.Client) error {
		_, err := c.KeepAliveOnce(ctx, clientv3.LeaseID(id))
		return err
	})
}

// Read implements [cluster.Store].
func (s *Store) Read(ctx context.Context, prefix string, after cluster.Revision) (cluster.Listing, error) {
	var listing cluster.Listing
	err := s.call(ctx, func(ctx context.Context, c *clientv3.Client) error {
		reply, err := c.Get(ctx, prefix, clientv3.WithPrefix(), clientv3.WithMinModRev(int64(after)+1))
		if err != nil {
			return err
		}
		listing = cluster.Listing{Revision: cluster.Revision(reply.Header.Revision), Count: int(reply.Count)}
		for _, kv := range reply.Kvs {
			listing.Items = append(listing.Items, cluster.Item{
				Key: string(kv.Key), Value: kv.Value, Lease: cluster.LeaseID(kv.Lease), Revision: cluster.Revision(kv.ModRevision),
			})
		}
		return nil
	})
	return listing, err
}

// Commit implements [cluster.Store].
func (s *Store) Commit(ctx context.Context, txn cluster.Txn) (done bool, err error) {
	var (
		conditions []clientv3.Cmp
		changes    []clientv3.Op
	)
	for key, revision := range txn.If {
		conditions = append(conditions, clientv3.Compare(clientv3.ModRevision(key), "=", int64(revision)))
	}
	for _, item := range txn.Put {
		changes = append(changes, clientv3.OpPut(item.Key, string(item.Value), clientv3.WithLease(clientv3.LeaseID(item.Lease))))
	}
	for _, key := range txn.Delete {
		changes = append(changes, clientv3.OpDelete(key))
	}
	err = s.call(ctx, func(ctx context.Context, c *clientv3.Client) error {
		reply, err := c.Txn(ctx).If(conditions...).Then(changes...).Commit()
		done = err == nil && reply.Succeeded
		return err
	})
	return done, err
}

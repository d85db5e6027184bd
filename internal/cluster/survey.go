package cluster

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// A Peer is a machine as the others see it.
type Peer struct {
	Name  string
	State State
	Machine
	// Twin is set if a second machine wants its name.
	Twin bool
	// Summaries are by agent, and end with the machine's lease.
	Summaries map[string]Summary
}

// Survey returns every machine, in order of name, as of one moment. It needs no member.
func Survey(ctx context.Context, store Store) ([]Peer, error) {
	var s snapshot
	if _, err := s.refresh(ctx, store, root); err != nil {
		return nil, err
	}
	var peers []Peer
	byName := map[string]map[string]Summary{}
	for _, name := range machines.names(&s) {
		byName[name] = map[string]Summary{}
		peers = append(peers, Peer{name, s.state(name), machines.get(&s, name).Value, twins.get(&s, name).Exists(), byName[name]})
	}
	for key, item := range s.items {
		rest, isStatus := strings.CutPrefix(key, statuses)
		machine, agent, _ := strings.Cut(rest, "/")
		var summary Summary
		if isStatus && byName[machine] != nil && json.Unmarshal(item.Value, &summary) == nil {
			byName[machine][agent] = summary
		}
	}
	return peers, nil
}

// Forget takes a machine that is not up out of the cluster. If it returns, it joins afresh.
func Forget(ctx context.Context, store Store, name string) error {
	var s snapshot
	if _, err := s.refresh(ctx, store, shared); err != nil {
		return err
	}
	state := s.state(name)
	if state == "" {
		return fault.Usage("the cluster has no machine %q", name).Try("`watchdog status --all` lists them")
	}
	if state != Up {
		txn := Txn{If: s.unchanged(machines.key(name)), Delete: []string{machines.key(name)}}
		if done, err := store.Commit(ctx, txn); done || err != nil {
			return err
		}
	}
	return fault.New("%s is up", name).Try("stop its watchdog, or remove cluster from its config.toml, and try again")
}

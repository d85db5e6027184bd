package notify

import (
	"errors"
	"path/filepath"
	"reflect"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// ErrVanished is wrapped in the error for a config.toml that named a cluster or a
// way to the human, and is no longer there.
var ErrVanished = errors.New("has vanished")

// lastGood is the part of config.toml that outlives a mistake in it. The page's
// address and token do not: the edit may have been meant to shut someone out.
type lastGood struct {
	Notify    []string       `json:"notify"` // null if not set
	Ping      string         `json:"ping"`
	KeepAwake bool           `json:"keep_awake,omitempty"`
	Cluster   config.Cluster `json:"cluster,omitzero"`
}

// lastGoodFile begins with a dot, as no agent's name does.
func lastGoodFile(h home.Dir) string { return filepath.Join(h.States(), ".config.json") }

func readLastGood(h home.Dir) (kept lastGood) {
	if tick.ReadFile(lastGoodFile(h), &kept) != nil {
		return lastGood{}
	}
	return kept
}

// Machine is [home.Dir.Machine] for whoever needs to know where alerts go. Along with
// an error it returns the last good notify, ping, keep_awake and cluster, which stay in use. It writes nothing.
func Machine(h home.Dir) (config.Machine, error) {
	machine, err := h.Machine()
	if err == nil && (machine.Notify != nil || machine.Ping != "" || files.Exists(h.ConfigFile())) {
		return machine, nil
	}
	kept := readLastGood(h)
	if err == nil && (kept.Notify != nil || kept.Ping != "" || kept.Cluster.IsSet()) {
		err = fault.New("%s %w", h.ConfigFile(), ErrVanished).Try("put it back or, to do without it, leave an empty file there")
	}
	return config.Machine{Notify: kept.Notify, Ping: kept.Ping, KeepAwake: kept.KeepAwake && err != nil, Cluster: kept.Cluster}, err
}

// Remember saves settings that [Machine] returned with no error as the last good ones.
func Remember(h home.Dir, machine config.Machine) error {
	good := lastGood{machine.Notify, machine.Ping, machine.KeepAwake, machine.Cluster}
	if reflect.DeepEqual(good, readLastGood(h)) {
		return nil
	}
	return tick.WriteFile(lastGoodFile(h), good)
}

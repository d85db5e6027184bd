package spool

import (
	"slices"
	"time"
)

// A Style says how a channel takes alerts.
type Style int

// The styles.
const (
	// Digest is for a human to read: alerts that wait together become one message.
	Digest Style = iota
	// Pager is a Digest in which a trouble opens an incident, and all-clears close it.
	Pager
	// OneIncident is a Pager at which the user has all troubles share one incident.
	OneIncident
	// Feed is for a program, which gets each alert by itself and in order.
	Feed
)

func (s Style) pages() bool { return s == Pager || s == OneIncident }

// A Channel is one destination.
type Channel struct {
	Key     string // identifies it on disk, without revealing it
	Style   Style
	Timeout time.Duration // of one try
}

// A Route is where one agent's alerts go.
type Route struct {
	Channels []Channel
	// Cadence is the agent's. A cause that it shares with others shows in all within that time.
	Cadence time.Duration
}

// Routes looks up the route of an agent, or for "" that of the machine.
type Routes func(agent string) Route

// A target is one channel of one alert.
type target struct {
	Channel
	agents  []string // those of the alert's audience that have the channel
	cadence time.Duration
}

// A routeCache keeps routes the same throughout one decision.
type routeCache struct {
	routes  Routes
	byAgent map[string][]target
}

func (c *routeCache) of(agent string) []target {
	targets, known := c.byAgent[agent]
	if !known {
		route := c.routes(agent)
		for _, ch := range route.Channels {
			targets = append(targets, target{ch, []string{agent}, route.Cadence})
		}
		put(&c.byAgent, agent, targets)
	}
	return targets
}

// targets returns each channel that an alert goes to, once.
func (c *routeCache) targets(it *Item) (targets []target) {
	if len(it.Alert.Agents) == 0 {
		return c.of(it.Alert.Agent)
	}
	for _, agent := range it.Alert.Agents {
		for _, own := range c.of(agent) {
			i := slices.IndexFunc(targets, func(t target) bool { return t.Key == own.Key })
			if i < 0 {
				i, targets = len(targets), append(targets, target{Channel: own.Channel})
			}
			targets[i].agents = append(targets[i].agents, agent)
		}
	}
	return targets
}

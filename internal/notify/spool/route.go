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
	routes Routes
	byID   map[[2]string][]target // by queue and id
}

func (c *routeCache) targets(it *Item) []target {
	id := [2]string{it.Alert.Queue(), it.ID}
	targets, known := c.byID[id]
	if known {
		return targets
	}
	for _, agent := range it.Alert.audience() {
		route := c.routes(agent)
		for _, ch := range route.Channels {
			i := slices.IndexFunc(targets, func(t target) bool { return t.Key == ch.Key })
			if i < 0 {
				i, targets = len(targets), append(targets, target{Channel: ch, cadence: route.Cadence})
			}
			targets[i].agents = append(targets[i].agents, agent)
		}
	}
	put(&c.byID, id, targets)
	return targets
}

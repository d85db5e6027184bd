package spool

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// threads returns the incident that a trouble opens, or those that an all-clear
// closes. One that several agents share stays open until the last has recovered.
func (p *planner) threads(lanes []*lane) (threads []string) {
	if first := lanes[0].head(); first.Alert.Kind != AllClear {
		return []string{p.thread(first)}
	}
	own := map[*Standing]bool{}
	for _, l := range lanes {
		own[l.queue.Subjects[l.head().Alert.Subject]] = true
		threads = append(threads, l.heard().Threads...)
		for _, it := range l.items {
			if it.Alert.Kind == Trouble && it.Deliveries[p.channel.Key].Tries > 0 { // a try that timed out may have arrived
				threads = append(threads, p.thread(it))
			}
		}
	}
	slices.Sort(threads)
	threads = slices.Compact(threads)
	for standing, heard := range p.heard {
		if !own[standing] && standing.Open != nil {
			threads = slices.DeleteFunc(threads, func(thread string) bool { return slices.Contains(heard.Threads, thread) })
		}
	}
	return threads
}

func (p *planner) thread(it *Item) string {
	if p.channel.Style == OneIncident {
		return "the user's"
	}
	return fmt.Sprintf("heartbeat-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %d", it.Alert.Agent, it.ID, it.Queued.UnixNano())))
}

package scenario

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/status"
)

// A check returns what it found, and whether that is what the story says.
type check func(w *world, args []string) (found string, ok bool)

// checks are the words that test something. Those about events look at what
// has happened since the same word was last used.
func checks() map[string]check {
	return map[string]check{
		"verdict": is(func(w *world) []string {
			return strings.Fields(string(w.status().Verdict) + " " + string(w.status().Reason))
		}),
		"owner": is(func(w *world) []string {
			lease, err := w.agent().Store.Lease()
			w.check(err)
			return []string{w.find(lease.Owner.Session).label, fmt.Sprint("gen=", lease.Generation)}
		}),
		"strays": is(func(w *world) (list []string) {
			for _, s := range w.status().Strays {
				list = append(list, fmt.Sprintf("%s:%s:%d", s.Session, s.Reason, s.Count))
			}
			return list
		}),
		"warnings": is(func(w *world) (list []string) {
			for _, p := range w.status().Warnings {
				list = append(list, string(p.Reason))
			}
			return list
		}),
		"tokens": is(func(w *world) []string { return []string{fmt.Sprint(w.status().TokensToday.Total())} }),
		"last-tick": is(func(w *world) []string {
			return []string{w.now.Wall.Sub(w.status().LastTick.Time).Round(time.Second).String(), "ago"}
		}),
		"timers": func(w *world, args []string) (string, bool) {
			return same(args[1:], fmt.Sprint(len(w.labelled(args[0]).timers)))
		},
		"attention": func(w *world, _ []string) (string, bool) { return w.status().Detail, w.status().Attention },
		"incident":  func(w *world, _ []string) (string, bool) { return w.status().Detail, w.status().Incident != nil },

		"alerts": is(func(w *world) []string { return take(&w.alerts) }),
		// "heard ntfy ..." lists the alerts that a channel has accepted.
		"heard": func(w *world, args []string) (string, bool) { return same(args[1:], take(&w.channels[args[0]].got)...) },
		// "ended triage:answered message:missed:dialog" lists how runs have ended.
		"ended": is(func(w *world) (list []string) {
			for _, r := range w.newResults() {
				if r.Trigger.IsMessage() {
					r.Job = "message"
				}
				list = append(list, strings.TrimSuffix(fmt.Sprintf("%s:%s:%s", r.Job, r.Outcome, r.Reason), ":"))
			}
			return list
		}),
		"forwarded": is(func(w *world) []string { return take(&w.forwarded) }),
		"reported":  func(w *world, args []string) (string, bool) { return w.matches(&w.forwarded, args[0]) },
		"pings":     is(func(w *world) []string { return take(&w.pings) }),
		// "got A beat=1 wake=0" counts the messages that arrived, "sent" those
		// handed over, and "turn" those that reached the model.
		"got": func(w *world, args []string) (string, bool) {
			t := w.labelled(args[0])
			defer clear(t.got)
			return counts(t.got, args[1:])
		},
		// "logged skip=2 skip:dialog=1" counts journal entries.
		"logged": func(w *world, args []string) (string, bool) {
			seen := map[string]int{}
			for _, e := range take(&w.entries) {
				seen[string(e.Event)]++
				seen[string(e.Event)+":"+string(e.Reason)]++
			}
			return counts(seen, args)
		},
		// What the model has read, and what the human was told or shown.
		"read":  func(w *world, args []string) (string, bool) { return w.matches(&w.labelled(args[0]).read, args[1]) },
		"told":  func(w *world, args []string) (string, bool) { return w.matches(&w.told, args[0]) },
		"shown": func(w *world, args []string) (string, bool) { return w.matches(&w.labelled(args[0]).shown, args[1]) },
	}
}

func (w *world) status() status.Agent {
	report, err := status.Collect(context.Background(), w.registry, name)
	w.check(err)
	return report.Agents[0]
}

// is checks a list of words, which a story writes as "none" if it is empty.
func is(find func(*world) []string) check {
	return func(w *world, args []string) (string, bool) { return same(args, find(w)...) }
}

func same(want []string, found ...string) (string, bool) {
	if len(found) == 0 {
		found = []string{"none"}
	}
	return strings.Join(found, " "), slices.Equal(want, found)
}

func counts(seen map[string]int, want []string) (string, bool) {
	var found []string
	for _, pair := range want {
		key, _, _ := strings.Cut(pair, "=")
		found = append(found, fmt.Sprintf("%s=%d", key, seen[key]))
	}
	return same(want, found...)
}

func (w *world) matches(texts *[]string, pattern string) (string, bool) {
	w.checked = append(w.checked, texts)
	text := strings.Join(*texts, "\n")
	return text, regexp.MustCompile("(?s)" + pattern).MatchString(text)
}

func take[T any](list *[]T) []T {
	taken := *list
	*list = nil
	return taken
}

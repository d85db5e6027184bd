// Package search finds the passages of a room that share the most telling words with a query.
//
// It does not know what words mean, and stems only English. It keeps no index, and reads
// every note each time, so a result is never stale and nothing can be lost.
package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// Limits on the number of hits.
const (
	DefaultTop = 5
	MaxTop     = 100
)

// The constants of BM25: how soon more of one term stops counting, and how much length does.
const saturation, lengthWeight = 1.2, 0.75

// A Result is what a search has found.
type Result struct {
	// Mode is "words": there is no other way of matching.
	Mode string `json:"mode"`
	// Files counts those that were searched.
	Files int   `json:"files"`
	Hits  []Hit `json:"hits"`
	// Skipped names each note that could not be, with the cause.
	Skipped []string `json:"skipped"`
}

// A Hit is a passage that matches.
type Hit struct {
	File string `json:"file"`
	From int    `json:"from"`
	To   int    `json:"to"`
	// Hash is of Text, so that a citation can be told from what the lines hold later.
	Hash string `json:"hash"`
	Text string `json:"text"`
	// Superseded says what has replaced the passage, or is "".
	Superseded string `json:"superseded"`
}

// A note is what a search keeps of one file. That is no text, so memory stays small.
type note struct {
	path            string
	err             error
	passages, bytes int
	matches         []match
}

type match struct {
	index  int // among the file's passages
	length int
	counts []uint16 // by term
}

type scored struct {
	match
	path  string
	score float64
}

// Run returns the best passages in the room and in other folders of notes, at most top of them.
func Run(ctx context.Context, r room.Room, query string, top int, others ...string) (Result, error) {
	terms := parseQuery(query)
	switch {
	case len(terms) == 0:
		return Result{}, fault.Usage("the query has no word in it").Try("give the words to look for, or a whole question")
	case top < 1 || top > MaxTop:
		return Result{}, fault.Usage("the number of hits must be from 1 to %d", MaxTop).Try("leave it out for %d", DefaultTop)
	}
	var notes []note
	for path, err := range r.Files(others...) {
		if path == r.Dir+"/" {
			return Result{}, fault.New("the room %s cannot be read: %w", r.Dir, err).Try("`heartbeat room init` creates one that is missing")
		} else if !errors.Is(err, room.ErrNotText) {
			notes = append(notes, note{path: path, err: err})
		}
	}
	if readAll(ctx, notes, terms); ctx.Err() != nil {
		return Result{}, ctx.Err()
	}

	result := Result{Mode: "words", Hits: []Hit{}, Skipped: []string{}}
	for _, n := range notes {
		if n.err != nil {
			result.Skipped = append(result.Skipped, r.Name(n.path)+" ("+fault.Sentence(n.err)+")")
		} else {
			result.Files++
		}
	}
	for _, m := range rank(notes, len(terms), top) {
		if p, ok := m.passage(); ok {
			hash := fmt.Sprintf("%.4x", sha256.Sum256([]byte(p.Text)))
			result.Hits = append(result.Hits, Hit{r.Name(m.path), p.From, p.To, hash, p.Text, p.Superseded})
		} else {
			result.Skipped = append(result.Skipped, r.Name(m.path)+" (it changed during the search)")
		}
	}
	return result, nil
}

func readAll(ctx context.Context, notes []note, terms []term) {
	const maxWorkers = 4 // each holds a whole file
	var (
		workers sync.WaitGroup
		taken   atomic.Int64
	)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			m := newMatcher(terms)
			for i := int(taken.Add(1)) - 1; i < len(notes) && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				if notes[i].err == nil {
					notes[i].read(m)
				}
			}
		})
	}
	workers.Wait()
}

func (n *note) read(m *matcher) {
	var text string
	text, n.err = room.ReadNote(n.path)
	for p := range room.Passages(text) {
		if counts := m.count(p.Text); counts != nil {
			n.matches = append(n.matches, match{index: n.passages, length: len(p.Text), counts: counts})
		}
		n.passages, n.bytes = n.passages+1, n.bytes+len(p.Text)
	}
}

// rank scores the matches by BM25, with lengths in bytes, and returns the top ones in order.
// Of equals, the one further down its file is the newer, and comes first.
func rank(notes []note, terms, top int) (best []scored) {
	var passages, bytes float64
	holding := make([]float64, terms)
	for _, n := range notes {
		passages, bytes = passages+float64(n.passages), bytes+float64(n.bytes)
		for _, m := range n.matches {
			for t, count := range m.counts {
				holding[t] += float64(min(count, 1))
			}
		}
	}
	rarity := make([]float64, terms)
	for t, n := range holding {
		rarity[t] = math.Log1p((passages - n + 0.5) / (n + 0.5))
	}
	for _, n := range notes {
		for _, m := range n.matches {
			next := scored{match: m, path: n.path}
			damping := saturation * (1 - lengthWeight + lengthWeight*float64(m.length)*passages/bytes)
			for t, count := range m.counts {
				next.score += rarity[t] * float64(count) * (saturation + 1) / (float64(count) + damping)
			}
			if len(best) == top && next.score < best[top-1].score {
				continue
			}
			best = append(best, next)
			slices.SortFunc(best, func(a, b scored) int {
				return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.path, b.path), b.index-a.index)
			})
			best = best[:min(len(best), top)]
		}
	}
	return best
}

// passage reads the match again. It reports false if the file has changed there meanwhile.
func (m scored) passage() (room.Passage, bool) {
	text, _ := room.ReadNote(m.path)
	i := 0
	for p := range room.Passages(text) {
		if i == m.index {
			return p, len(p.Text) == m.length
		}
		i++
	}
	return room.Passage{}, false
}

package web

import (
	"cmp"
	"slices"
)

// maxLanes bounds the height of a timeline. Past it, the longest unused lane is used again.
const maxLanes = 5

// A tree draws an agent's sessions as lanes that branch from one another. It is
// told what happened from left to right.
type tree struct {
	Lanes []lane
	// Owners are the periods in which a lane owned the heartbeat. The last is still going on.
	Owners []ownership
	Forks  []fork
}

// A lane is one session, from when it was first heard of to when it last was.
type lane struct {
	session  string
	From, To percent
	Y        int
	Label    label // set once the tree is whole
}

type ownership struct {
	From, To percent
	Y        int
	lane     int
}

// A fork is a curve from one lane into another.
type fork struct {
	X            percent
	FromY, ToY   int
	TookTheLease bool
}

func laneY(i int) int { return firstLane + i*laneGap }

func newTree(from percent) tree {
	return tree{Lanes: []lane{{From: from, To: from, Y: laneY(0)}}, Owners: []ownership{{From: from, To: 100, Y: laneY(0)}}}
}

func (t *tree) owner() *ownership { return &t.Owners[len(t.Owners)-1] }

// rename notes the owner's session, if it is known.
func (t *tree) rename(session string) {
	owner := &t.Lanes[t.owner().lane]
	owner.session = cmp.Or(session, owner.session)
}

// ownerY returns the row of the lane that owned the heartbeat at x.
func (t *tree) ownerY(x percent) int {
	i := slices.IndexFunc(t.Owners, func(o ownership) bool { return x < o.To })
	if i < 0 {
		return t.owner().Y
	}
	return t.Owners[i].Y
}

// visit returns the row of a session heard of at x. A new one branches from the owner.
func (t *tree) visit(session string, x percent) int {
	i, isNew := t.find(session, x)
	if isNew {
		t.fork(fork{x, t.owner().Y, laneY(i), false})
	}
	return laneY(i)
}

func (t *tree) handOver(session string, x percent) {
	i, _ := t.find(session, x)
	if old := t.owner(); i != old.lane {
		old.To, t.Lanes[old.lane].To = x, x
		t.fork(fork{x, old.Y, laneY(i), true})
		t.Owners = append(t.Owners, ownership{x, 100, laneY(i), i})
	}
}

// fork adds a curve, unless its like has just been drawn.
func (t *tree) fork(f fork) {
	covers := func(old fork) bool { return old.FromY == f.FromY && old.ToY == f.ToY && f.X-old.X < 0.5 }
	if !slices.ContainsFunc(t.Forks, covers) {
		t.Forks = append(t.Forks, f)
	}
}

// find returns a session's lane, extended to x.
func (t *tree) find(session string, x percent) (i int, isNew bool) {
	if i = slices.IndexFunc(t.Lanes, func(l lane) bool { return l.session == session }); i >= 0 {
		t.Lanes[i].To = x
		return i, false
	}
	if i = len(t.Lanes); i < maxLanes {
		t.Lanes = append(t.Lanes, lane{})
	} else {
		i = t.oldest()
	}
	t.Lanes[i] = lane{session: session, From: x, To: x, Y: laneY(i)}
	return i, true
}

// oldest returns the lane, other than the owner's, that was heard of longest ago.
func (t *tree) oldest() int {
	others := slices.Delete(slices.Clone(t.Lanes), t.owner().lane, t.owner().lane+1)
	return slices.Index(t.Lanes, slices.MinFunc(others, func(a, b lane) int { return cmp.Compare(a.To, b.To) }))
}

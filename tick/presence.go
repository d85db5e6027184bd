package tick

import "time"

// An Activity is what a conversation is doing, as seen from outside.
type Activity int

// The zero Activity suits a harness that has nothing to report.
const (
	Idle       Activity = iota // nothing is known to keep a message out
	Working                    // a turn is open in a running process
	Obstructed                 // a dialog, a draft or the harness keeps our messages out
	Absent                     // the conversation has ended
	Unseen                     // we cannot check
)

// A Presence is one look at the owner.
type Presence struct {
	Activity Activity
	// Reason and Detail explain Obstructed, Absent and Unseen, and with
	// [NoOwner] an Idle that stands for no conversation at all.
	Reason Reason
	Detail string
	// Since is when the activity began, and Progress the last sign of work in
	// an open turn. Each is zero where the harness does not say.
	Since, Progress time.Time
}

// Problem returns the reason and the detail together.
func (p Presence) Problem() Problem { return Problem{p.Reason, p.Detail} }

// Occupied reports whether a turn or a dialog would keep a message waiting.
func (p Presence) Occupied() bool { return p.Activity == Working || p.Activity == Obstructed }

// lastSign returns the last sign of work in an open turn, or zero if the harness gives none.
func (p Presence) lastSign() time.Time { return later(p.Since, p.Progress) }

// inTurn reports whether a turn is open, which a dialog may be holding up.
func (p Presence) inTurn() bool {
	return p.Activity == Working || p.Activity == Obstructed && p.Reason == Dialog
}

// Quit reports whether the human has ended the conversation on purpose.
func (p Presence) Quit() bool { return p.Activity == Absent && p.Reason == Quit }

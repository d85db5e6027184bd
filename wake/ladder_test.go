package wake_test

import (
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// An agent that never answers is woken three times, reported, and then
// reminded ever more rarely.
func ExampleLadder() {
	ladder := wake.Ladder{Policy: tick.Policy{Schedule: tick.Every(30 * time.Minute), Grace: time.Hour}}
	start := tick.Now()
	var state tick.State
	state.Arm("amber-owl", start)

	var record wake.Record
	for now := start; now.Since(start) < 7*time.Hour; {
		moment := tick.Moment{Instant: now}
		judgement := tick.Judge(state, ladder.Policy, tick.Presence{}, moment)
		step := ladder.Next(record, wake.Situation{Now: moment, Judgement: judgement})
		record.Did(step.Action, judgement, now)
		switch step.Action {
		case wake.Rest:
			now = now.Add(step.Until.Sub(now.Wall))
		case wake.Wake:
			fmt.Println(now.Since(start), "wake")
		case wake.Alert:
			fmt.Println(now.Since(start), "alert")
		default:
		}
	}
	// Output:
	// 1h30m0s wake
	// 1h35m0s wake
	// 1h45m0s wake
	// 1h46m0s alert
	// 3h16m0s wake
	// 6h16m0s wake
}

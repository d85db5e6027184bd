// Package scenario holds stories of faults, as scripts in testdata. Each runs
// the real scheduler, watchdog, hook and state files against a simulated clock
// and a simulated harness, so hours of trouble take a moment.
//
// Unless a story says otherwise, the cadence is 30 min and the deadline is at 90.
// The words that a story can use are in words_test.go.
//
// The simulation plays the same words at random, for years on end, before an
// oracle that shares no code with the product. The outbox is the real one too, and
// the oracle reads its channels as the human would. "make simulate" runs 1,000
// agent-years of it, and a failure prints the command that replays its seed. A second
// simulation, with an oracle of its own, does the same for jobs, messages and replies.
package scenario

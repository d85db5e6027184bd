// Package scenario holds stories of faults, as scripts in testdata. Each runs
// the real scheduler, watchdog, hook and state files against a simulated clock
// and a simulated harness, so hours of trouble take a moment.
//
// Unless a story says otherwise, the cadence is 30 min and the line is at 90.
// The words that a story can use are in words_test.go.
package scenario

package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// A test is a test or a subtest, or with no name, a whole package.
type test struct{ Package, Test string }

// An event is one line of `go test -json`.
type event struct {
	test
	Action, Output string
	Key, Value     string // of an attribute
}

// A report prints the events of one run, and counts the results.
type report struct {
	out     io.Writer
	verbose bool

	held   []event // the output of unfinished tests, which is shown unless they pass or skip
	causes map[test]string

	passed  int
	failed  []test
	skipped map[string]int // by cause
}

func newReport(out io.Writer, verbose bool) *report {
	return &report{out: out, verbose: verbose, causes: map[test]string{}, skipped: map[string]int{}}
}

func (r *report) add(e event) {
	switch {
	case e.Output != "":
		r.output(e)
	case e.Action == "attr" && e.Key == rig.SkipAttr:
		r.causes[e.test] = e.Value
	case e.Test == "":
		// A package can fail with no test failing: it may not build, or time out.
		if e.Action == "fail" && !slices.ContainsFunc(r.failed, func(t test) bool { return t.Package == e.Package }) {
			r.failed = append(r.failed, e.test)
		}
	case (e.Action == "skip" || e.Action == "pass") && r.causes[e.test] != "":
		// go test reports a skip inside synctest.Test as a pass.
		r.skipped[r.causes[e.test]]++
		r.release(io.Discard, e.test)
	case e.Action == "pass":
		r.passed++
		r.release(io.Discard, e.test)
	case e.Action == "skip":
		r.failed = append(r.failed, e.test)
		r.release(r.out, e.test)
		fmt.Fprintln(r.out, "    This counts as a failure, because only rig.Skip obeys STRICT.")
	case e.Action == "fail":
		r.failed = append(r.failed, e.test)
		r.release(r.out, e.test)
	}
}

func (r *report) output(e event) {
	switch {
	case r.verbose:
		fmt.Fprint(r.out, e.Output)
	case e.Test != "":
		if !strings.HasPrefix(e.Output, "=== ") { // such as RUN and PAUSE
			r.held = append(r.held, e)
		}
	case e.Output != "PASS\n":
		if strings.HasPrefix(e.Output, "FAIL") || strings.HasPrefix(e.Output, "ok") {
			r.release(r.out, e.test) // the package has ended, so no result will follow
		}
		fmt.Fprint(r.out, e.Output)
	}
}

// release writes what is held for a test, or for all the tests of a package.
func (r *report) release(w io.Writer, t test) {
	r.held = slices.DeleteFunc(r.held, func(e event) bool {
		match := e.Package == t.Package && (e.Test == t.Test || t.Test == "")
		if match {
			fmt.Fprint(w, e.Output)
		}
		return match
	})
}

func (r *report) summarize() {
	skips := 0
	for _, n := range r.skipped {
		skips += n
	}
	fmt.Fprintf(r.out, "\n%d passed, %d failed, %d skipped\n", r.passed, len(r.failed), skips)
	if len(r.failed) > 0 {
		fmt.Fprintln(r.out, "\nFailed:")
		for _, t := range r.failed {
			fmt.Fprintln(r.out, " ", strings.TrimSpace(t.Package+" "+t.Test))
		}
	}
	if skips > 0 {
		fmt.Fprintln(r.out, "\nSkipped:")
		for _, cause := range slices.Sorted(maps.Keys(r.skipped)) {
			fmt.Fprintf(r.out, "%5d  %s\n", r.skipped[cause], cause)
		}
		fmt.Fprintln(r.out, "\nTo install what is missing and run those too, on Debian or Ubuntu: make test-all")
	}
}

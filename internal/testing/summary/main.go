// Summary runs the `go test -json` command that it is given, shows what go test
// would have shown, and ends with the counts and the causes of the skips.
// `make test` runs it.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: summary go test -json ARGUMENT...")
		os.Exit(2)
	}
	// The terminal interrupts go test too, and its last events are still wanted.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	passed, err := run(os.Stdout, exec.Command(os.Args[1], os.Args[2:]...))
	if err != nil {
		fmt.Fprintln(os.Stderr, "summary:", err)
	}
	if !passed {
		os.Exit(1)
	}
}

// run returns an error only if it could not start goTest.
func run(out io.Writer, goTest *exec.Cmd) (passed bool, err error) {
	goTest.Stderr = os.Stderr
	events, err := goTest.StdoutPipe()
	if err != nil {
		return false, err
	}
	if err := goTest.Start(); err != nil {
		return false, err
	}
	r := newReport(out, slices.Contains(goTest.Args, "-v"))
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadBytes('\n')
		var e event
		if json.Unmarshal(line, &e) != nil {
			e = event{Output: string(line)}
		}
		r.add(e)
		if err != nil {
			break
		}
	}
	r.summarize()
	return goTest.Wait() == nil && len(r.failed) == 0, nil
}

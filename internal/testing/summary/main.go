// Summary runs the `go test -json` command that it is given, shows what go test
// would have shown, and ends with the counts and the causes of the skips.
// `make test` runs it.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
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
	if err := run(os.Stdout, exec.Command(os.Args[1], os.Args[2:]...)); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

// run returns an error unless the tests passed.
func run(out io.Writer, goTest *exec.Cmd) error {
	goTest.Stderr = os.Stderr
	events, err := goTest.StdoutPipe()
	if err != nil {
		return err
	}
	if err := goTest.Start(); err != nil {
		return err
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
	if err := goTest.Wait(); err != nil || len(r.failed) == 0 {
		return err
	}
	return errors.New("a test skipped without rig.Skip")
}

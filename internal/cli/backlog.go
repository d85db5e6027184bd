package cli

import (
	"bytes"
	"io"
	"time"
)

// logBacklog is how many lines may wait for a slow reader before the oldest
// are dropped. The journal keeps what matters; the daemon must never block.
const logBacklog = 4096

// A backlog passes lines on to a writer that may block. Unless it polls, zerolog's
// diode can miss a wake-up, and then holds a line back until the next.
type backlog struct {
	lines chan []byte // nil marks the end
	done  chan struct{}
}

func newBacklog(out io.Writer) backlog {
	b := backlog{lines: make(chan []byte, logBacklog), done: make(chan struct{})}
	go func() {
		defer close(b.done)
		for line := <-b.lines; line != nil; line = <-b.lines {
			_, _ = out.Write(line) // there is nowhere else to say so
		}
	}()
	return b
}

func (b backlog) Write(line []byte) (int, error) {
	b.add(bytes.Clone(line))
	return len(line), nil
}

func (b backlog) add(line []byte) {
	for {
		select {
		case b.lines <- line:
			return
		default:
		}
		select {
		case <-b.lines:
		default:
		}
	}
}

// flush gives the lines that wait a second to be written.
func (b backlog) flush() {
	b.add(nil)
	select {
	case <-b.done:
	case <-time.After(time.Second):
	}
}

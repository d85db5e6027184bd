package command

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/sys/redact"
)

// pipes connects one child to our readers and writers.
type pipes struct {
	childEnds []*os.File
	outputs   []*output
	err       error
}

// start starts cmd with a pipe for each of its standard files that is given.
func (p *pipes) start(cmd *exec.Cmd, stdin string, stdout, stderr io.Writer) (pid int, err error) {
	if stdin != "" {
		cmd.Stdin = p.input(stdin)
	}
	if stdout != nil {
		cmd.Stdout = p.output(stdout)
	}
	if stderr != nil {
		cmd.Stderr = p.output(stderr)
	}
	if p.err == nil {
		pid, p.err = orphans.start(cmd)
	}
	for _, f := range p.childEnds {
		f.Close()
	}
	return pid, p.err
}

func (p *pipes) input(text string) *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		p.err = err
		return nil
	}
	p.childEnds = append(p.childEnds, r)
	go func() {
		defer w.Close()
		_, _ = w.WriteString(text) // a program need not read its input
	}()
	return r
}

func (p *pipes) output(to io.Writer) *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		p.err = err
		return nil
	}
	o := &output{r: r, to: to, copied: make(chan struct{})}
	p.childEnds, p.outputs = append(p.childEnds, w), append(p.outputs, o)
	go func() {
		defer close(o.copied)
		_, _ = io.Copy(to, r) // ended by finish
	}()
	return w
}

// finish copies what the child wrote before it ended, and waits for no more.
func (p *pipes) finish() {
	for _, o := range p.outputs {
		_ = o.r.SetReadDeadline(time.Unix(0, 1)) // cannot fail on an open pipe
		<-o.copied
		_ = o.r.SetReadDeadline(time.Time{})
		if !o.drain() {
			// A writer that is left would die of SIGPIPE with no reader, and may outlive us.
			_ = startHelper(o.r, "exec cat >/dev/null")
		}
		o.r.Close()
	}
}

// An output is a pipe that a child writes to and that we copy from.
type output struct {
	r      *os.File
	to     io.Writer
	copied chan struct{}
}

// drain copies what is in the pipe now, and reports whether it has no writer.
func (o *output) drain() (closed bool) {
	raw, err := o.r.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		var buf [4096]byte
		// No pipe holds more than a MiB; the rest is a grandchild's chatter.
		for range 1 << 20 / len(buf) {
			n, err := syscall.Read(int(fd), buf[:])
			if n <= 0 {
				closed = err == nil
				return
			}
			_, _ = o.to.Write(buf[:n]) // to memory
		}
	})
	return closed
}

// A head keeps the first bytes written to it.
type head struct {
	limit int
	kept  []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), h.limit-len(h.kept))]...)
	return len(p), nil
}

// A tail keeps the last bytes written to it.
type tail struct {
	limit int
	kept  []byte
	cut   bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.cut = t.cut || len(t.kept)+len(p) > t.limit
	t.kept = append(t.kept, p[max(0, len(p)-t.limit):]...)
	t.kept = t.kept[max(0, len(t.kept)-t.limit):]
	return len(p), nil
}

// line returns the text as one line that is safe on a terminal.
func (t *tail) line() string {
	words := strings.FieldsFunc(strings.ToValidUTF8(string(t.kept), ""), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	})
	if t.cut && len(words) > 1 {
		words[0] = redact.Mask // the rest of a URL could no longer be told for one
	}
	return strings.Join(words, " ")
}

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

// newInput returns a pipe from which text can be read.
func newInput(text string) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer w.Close()
		_, _ = w.WriteString(text) // a program need not read its input
	}()
	return r, nil
}

// An output is a pipe that a child writes to and that we copy from.
type output struct {
	r, w   *os.File
	to     io.Writer
	copied chan struct{}
}

func newOutput(to io.Writer) (*output, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &output{r: r, w: w, to: to, copied: make(chan struct{})}
	go func() {
		defer close(o.copied)
		_, _ = io.Copy(to, r) // ended by finish
	}()
	return o, nil
}

// finish copies what the child wrote before it ended, and waits for no more.
func (o *output) finish() {
	o.w.Close()
	_ = o.r.SetReadDeadline(time.Unix(0, 1)) // cannot fail on an open pipe
	<-o.copied
	_ = o.r.SetReadDeadline(time.Time{})
	if o.drain() {
		o.r.Close()
		return
	}
	discard(o.r)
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

// discard has r read until its last writer ends, which would die of SIGPIPE if
// nobody did. That may be after we have ended, so the job goes to cat.
func discard(r *os.File) {
	cat := exec.Command("/bin/cat")
	cat.Stdin, cat.Dir, cat.Env = r, "/", []string{}
	cat.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err := cat.Start()
	go func() {
		defer r.Close()
		if err != nil || cat.Wait() != nil {
			_, _ = io.Copy(io.Discard, r)
		}
	}()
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

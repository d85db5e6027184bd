package rig

import (
	"path/filepath"
	"strconv"
	"strings"
)

// Tmux is the sandbox's own tmux server.
type Tmux struct {
	Program, Socket string

	sandbox *Sandbox
	panes   []*Pane
}

// Every pane stays when its program ends, so that a failed test can show it.
const tmuxConfig = `
set -g exit-empty off
set -g remain-on-exit on
set -g status off
set -s escape-time 0
`

// Tmux returns the sandbox's tmux server, starting it on first use. A failed
// test shows every pane.
func (s *Sandbox) Tmux() *Tmux {
	s.tb.Helper()
	if s.tmux != nil {
		return s.tmux
	}
	t := &Tmux{Program: s.Tool("tmux"), Socket: filepath.Join(s.Root, "tmux"), sandbox: s}
	t.Run("-f", s.Write(t.Socket+".conf", tmuxConfig), "start-server")
	s.tb.Cleanup(func() {
		if s.tb.Failed() {
			for _, pane := range t.panes {
				r := t.try("", "capture-pane", "-p", "-t", pane.ID)
				s.tb.Logf("screen of pane %s:\n%s%s", pane.ID, strings.TrimRight(r.Stdout, "\n"), r.Stderr)
			}
		}
		t.try("", "kill-server")
	})
	s.tmux = t
	return t
}

// Run runs a tmux command that has to succeed, and returns its output.
func (t *Tmux) Run(args ...string) string {
	t.sandbox.tb.Helper()
	return t.feed("", args...)
}

func (t *Tmux) feed(input string, args ...string) string {
	t.sandbox.tb.Helper()
	r := t.try(input, args...)
	if r.Status != 0 {
		t.sandbox.tb.Fatalf("tmux %q: %v", args, r)
	}
	return strings.TrimSuffix(r.Stdout, "\n")
}

func (t *Tmux) try(input string, args ...string) Result {
	t.sandbox.tb.Helper()
	return t.sandbox.RunInput(input, t.Program, append([]string{"-u", "-S", t.Socket}, args...)...)
}

// A Pane is a terminal of 160 by 50 with one program in it.
type Pane struct {
	ID   string // such as "%3"
	Tmux *Tmux
}

// Pane starts a program in a new pane, in the folder Work.
func (s *Sandbox) Pane(name string, args ...string) *Pane {
	s.tb.Helper()
	return s.PaneIn(s.Work, name, args...)
}

// PaneIn starts a program in a new pane, in dir. No shell stands between: the
// program is the pane's own process.
func (s *Sandbox) PaneIn(dir, name string, args ...string) *Pane {
	s.tb.Helper()
	t := s.Tmux()
	command := []string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "160", "-y", "50", "-c", dir, "env"}
	command = append(append(command, s.Environ()...), s.resolve(name))
	pane := &Pane{ID: t.Run(append(command, args...)...), Tmux: t}
	t.panes = append(t.panes, pane)
	return pane
}

// Type sends text as keystrokes.
func (p *Pane) Type(text string) {
	p.Tmux.sandbox.tb.Helper()
	p.put(text)
}

// Paste sends text as a bracketed paste.
func (p *Pane) Paste(text string) {
	p.Tmux.sandbox.tb.Helper()
	p.put(text, "-p")
}

func (p *Pane) put(text string, flags ...string) {
	p.Tmux.sandbox.tb.Helper()
	if p.Dead() { // a paste would crash tmux 3.3a, and lose the screens
		p.Tmux.sandbox.tb.Fatalf("the program in pane %s has ended", p.ID)
	}
	p.Tmux.feed(text, append([]string{"load-buffer", "-b", "rig", "-", ";", "paste-buffer", "-d", "-b", "rig", "-t", p.ID}, flags...)...)
}

// Press sends keys by their tmux names, such as "Enter" and "C-c".
func (p *Pane) Press(keys ...string) {
	p.Tmux.sandbox.tb.Helper()
	p.Tmux.Run(append([]string{"send-keys", "-t", p.ID}, keys...)...)
}

// Screen returns the visible text.
func (p *Pane) Screen() string {
	p.Tmux.sandbox.tb.Helper()
	return p.Tmux.Run("capture-pane", "-p", "-t", p.ID)
}

// WaitScreen waits until text is visible.
func (p *Pane) WaitScreen(text string) {
	s := p.Tmux.sandbox
	s.tb.Helper()
	s.Eventually(strconv.Quote(text)+" in pane "+p.ID, func() bool {
		dead := p.Dead()
		shown := strings.Contains(p.Screen(), text)
		if dead && !shown {
			s.tb.Fatalf("the program in pane %s ended without showing %q", p.ID, text)
		}
		return shown
	})
}

// Format expands a tmux format, such as "#{pane_title}".
func (p *Pane) Format(format string) string {
	p.Tmux.sandbox.tb.Helper()
	return p.Tmux.Run("display-message", "-p", "-t", p.ID, format)
}

// Dead reports whether the pane's program has ended.
func (p *Pane) Dead() bool {
	p.Tmux.sandbox.tb.Helper()
	return p.Format("#{pane_dead}") == "1"
}

// PID returns the process that the pane started.
func (p *Pane) PID() int {
	p.Tmux.sandbox.tb.Helper()
	pid, err := strconv.Atoi(p.Format("#{pane_pid}"))
	p.Tmux.sandbox.must(err)
	return pid
}

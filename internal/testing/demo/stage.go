package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A stage runs a story's commands. After the first error it does nothing more.
type stage struct {
	ctx            context.Context
	bin, dir, self string
	daemons        []*exec.Cmd
	journal        *json.Decoder
	err            error
}

func play(ctx context.Context, bin string, story func(*stage)) (err error) {
	s := &stage{ctx: ctx}
	if s.bin, err = filepath.Abs(bin); err != nil {
		return err
	}
	if s.self, err = os.Executable(); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "heartbeat-demo"); err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)
	log := s.command("watchdog", "log", "--follow", "--json")
	lines, err := log.StdoutPipe()
	if err != nil {
		return err
	}
	s.journal = json.NewDecoder(lines)
	s.start(log)
	story(s)
	for _, daemon := range s.daemons {
		s.kill(daemon)
	}
	return s.err
}

// command inherits nothing, so that it cannot touch the user's own agents.
func (s *stage) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=" + s.bin, "HOME=" + s.dir, "TMPDIR=" + s.dir, "HEARTBEAT_HOME=" + s.dir}
	return cmd
}

func (s *stage) say(text string) {
	if s.err == nil {
		fmt.Printf("\n== %s\n\n", text)
	}
}

// show runs a command that must succeed, and prints it without its output.
func (s *stage) show(program string, args ...string) {
	if s.err != nil {
		return
	}
	shown, _, deliver := strings.Cut(strings.Join(args, " "), " -- ")
	if deliver {
		shown += " -- toy-agent"
	}
	fmt.Println("$", program, shown)
	if out, err := s.command(program, args...).CombinedOutput(); err != nil {
		s.err = fmt.Errorf("%s: %w: %s", program, err, out)
	}
}

// set adds a line to the agent's file.
func (s *stage) set(line string) {
	path := filepath.Join(s.dir, "agents", "brian.toml")
	if s.err == nil {
		var text []byte
		if text, s.err = os.ReadFile(path); s.err == nil {
			s.err = os.WriteFile(path, fmt.Appendln(text, line), 0o600)
		}
	}
}

func (s *stage) daemon(program string) *exec.Cmd {
	cmd := s.command(program, "run")
	if s.err == nil {
		fmt.Println("$", program, "run &")
		s.start(cmd)
	}
	return cmd
}

func (s *stage) start(cmd *exec.Cmd) {
	if s.err = cmd.Start(); s.err == nil {
		s.daemons = append(s.daemons, cmd)
	}
}

func (*stage) kill(cmd *exec.Cmd) {
	if cmd.Process != nil && cmd.ProcessState == nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it reports the signal
	}
}

// await prints the journal until an event has come so many times.
func (s *stage) await(event string, times int) {
	for s.err == nil && times > 0 {
		var e struct {
			Time                   time.Time
			Event, Session, Reason string
			Generation             int
		}
		if err := s.journal.Decode(&e); err != nil {
			s.err = fmt.Errorf("waiting for a %s: %w", event, cmp.Or(s.ctx.Err(), err))
			return
		}
		if e.Event != "answer" {
			fmt.Printf("  %s  %-9s gen=%d %s\n", e.Time.Local().Format(time.TimeOnly), e.Event, e.Generation,
				strings.Join(strings.Fields(e.Session+" "+e.Reason), " "))
		}
		if e.Event == event {
			times--
		}
	}
}

// status prints the agent's status, once it gives this verdict.
func (s *stage) status(verdict string) {
	for s.err == nil {
		out, _ := s.command("watchdog", "status", "brian").CombinedOutput() // it exits 1 for trouble
		if strings.Contains(string(out), verdict) {
			fmt.Printf("\n$ watchdog status brian\n%s", out)
			return
		}
		if s.ctx.Err() != nil {
			s.err = fmt.Errorf("the agent should be %s:\n%s", verdict, out)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

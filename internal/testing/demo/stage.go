package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A stage runs a story's commands. The first error ends the demo.
type stage struct {
	ctx            context.Context
	bin, dir, self string
	daemons        []*exec.Cmd
	journal        *json.Decoder
}

// newStage makes a scratch folder, and follows its journal.
func newStage(ctx context.Context, bin string) *stage {
	s := &stage{ctx: ctx}
	var err error
	s.bin, err = filepath.Abs(bin)
	s.must(err)
	s.self, err = os.Executable()
	s.must(err)
	s.dir, err = os.MkdirTemp("", "heartbeat-demo")
	s.must(err)
	follower := s.command("watchdog", "log", "--follow", "--json")
	lines, err := follower.StdoutPipe()
	s.must(err)
	s.journal = json.NewDecoder(lines)
	s.start(follower)
	return s
}

// close leaves no process and no file behind.
func (s *stage) close() {
	for _, daemon := range s.daemons {
		kill(daemon)
	}
	_ = os.RemoveAll(s.dir) // it is under the temporary folder
}

func (s *stage) must(err error) {
	if err != nil {
		s.close()
		log.Fatal(err)
	}
}

// command inherits nothing, so that it cannot touch the user's own agents.
func (s *stage) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=" + s.bin, "HOME=" + s.dir, "TMPDIR=" + s.dir, "HEARTBEAT_HOME=" + s.dir}
	return cmd
}

func say(text string) { fmt.Printf("\n== %s\n\n", text) }

// heartbeat prints a command of that program, runs it and returns its standard output. It must succeed.
func (s *stage) heartbeat(args ...string) string {
	const program = "heartbeat"
	words := slices.Clone(args)
	if i := slices.Index(words, "--"); i >= 0 {
		words = append(words[:i+1], "toy-agent")
	}
	for i, word := range words {
		if strings.Contains(word, " ") {
			words[i] = strconv.Quote(word)
		}
	}
	fmt.Println("$", program, strings.Join(words, " "))
	var stderr strings.Builder
	cmd := s.command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.must(fmt.Errorf("%s: %w: %s%s", program, err, out, stderr.String()))
	}
	return string(out)
}

// set adds a line to the agent's file.
func (s *stage) set(line string) {
	path := filepath.Join(s.dir, "agents", "brian.toml")
	text, err := os.ReadFile(path)
	s.must(err)
	s.must(os.WriteFile(path, fmt.Appendln(text, line), 0o600))
}

func (s *stage) daemon(program string) *exec.Cmd {
	fmt.Println("$", program, "run &")
	return s.start(s.command(program, "run"))
}

func (s *stage) start(cmd *exec.Cmd) *exec.Cmd {
	s.must(cmd.Start())
	s.daemons = append(s.daemons, cmd)
	return cmd
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // it may have ended
	_ = cmd.Wait()         // it reports the signal
}

// await prints the journal until an event has come so many times.
func (s *stage) await(event string, times int) {
	for times > 0 {
		var e struct {
			Time                   time.Time
			Event, Session, Reason string
			Generation             int
		}
		if err := s.journal.Decode(&e); err != nil {
			s.must(fmt.Errorf("waiting for a %s: %w", event, cmp.Or(s.ctx.Err(), err)))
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
	for {
		out, _ := s.command("watchdog", "status", "brian").CombinedOutput() // it exits 1 for trouble
		if strings.Contains(string(out), verdict) {
			fmt.Printf("\n$ watchdog status brian\n%s", out)
			return
		}
		if s.ctx.Err() != nil {
			s.must(fmt.Errorf("the agent should be %s:\n%s", verdict, out))
		}
		time.Sleep(100 * time.Millisecond)
	}
}

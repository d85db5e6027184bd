package survival

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

var messages = flag.Int("messages", 100, "how many messages to send under fire")

// echoAgent notes each message that it works on as one line, and replies with its last.
const echoAgent = `
message=$(cat)
printf '%s\n' "$(printf '%s' "$message" | tr '\n' ' ')" >>worked
printf '%s\n' "$message" | tail -n 1 >reply.$$
printf '%s\n' "$message" | heartbeat tick loop --reply reply.$$
`

func TestSIGKILLsLoseNoMessageAndRepeatNoneUnannounced(t *testing.T) {
	g := &gallery{Sandbox: rig.New(t), t: t, rand: rand.New(rand.NewPCG(3, 4))}
	g.Must("heartbeat", "add", "loop", "--every", "1h", "--forward", "always", "--", "sh", "-c", echoAgent)
	file := filepath.Join(g.HeartbeatHome(), "agents", "loop.toml")
	g.Write(file, g.Read(file)+"notify = []\non_alert = ['sh', '-c', 'cat >>heard']\n")

	ctx, ceaseFire := context.WithCancel(t.Context())
	var (
		shooters sync.WaitGroup
		landed   [3]int // on the scheduler, the watchdog and senders
	)
	defer shooters.Wait()
	defer ceaseFire()
	for i, program := range []string{"heartbeat", "watchdog"} {
		daemon := g.Command(program, "run")
		shooters.Go(func() { landed[i] = keepKilling(ctx, daemon, rand.New(rand.NewPCG(5, uint64(i)))) })
	}

	// A sender that was killed cannot know whether its message was saved, and sends it again under its key.
	span := 20 * time.Millisecond
	for n := range *messages {
		text := fmt.Sprintf("errand-%d.", n)
		send := func() *exec.Cmd { return g.Command("heartbeat", "send", "loop", text, "--key", text) }
		if g.shoot(send(), time.Duration(g.rand.Int64N(int64(span)))) {
			landed[2]++
			span += span / 20
			g.Must("heartbeat", "send", "loop", text, "--key", text)
		} else {
			span -= span / 10
		}
	}
	ceaseFire()
	shooters.Wait()

	g.Start("heartbeat", "run")
	g.Start("watchdog", "run")
	for left := -1; left != 0; { // patience is for each step of progress
		g.Eventually("the inbox to shrink", func() bool {
			before := left
			left = strings.Count(g.Must("heartbeat", "inbox", "--json"), `"id"`)
			return left != before
		})
	}
	repeats := g.auditMessages()
	t.Logf("%d messages; kills of the scheduler, the watchdog and senders: %v; announced repeats: %d", *messages, landed, repeats)
}

// keepKilling starts a daemon again and again, and kills it at random moments of its work.
func keepKilling(ctx context.Context, daemon *exec.Cmd, r *rand.Rand) (kills int) {
	for ctx.Err() == nil {
		cmd := exec.Command(daemon.Path, daemon.Args[1:]...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = daemon.Dir, daemon.Env, daemon.SysProcAttr
		if cmd.Start() != nil {
			return kills
		}
		time.Sleep(time.Duration(r.Int64N(int64(400 * time.Millisecond))))
		_ = cmd.Process.Kill()
		if _ = cmd.Wait(); !cmd.ProcessState.Exited() {
			kills++
		}
	}
	return kills
}

func (g *gallery) auditMessages() (repeats int) {
	errand := regexp.MustCompile(`errand-\d+\.`)
	worked, ended := map[string]int{}, map[string]int{}
	for line := range strings.Lines(g.Read("worked")) {
		text := errand.FindString(line)
		if worked[text]++; text != "" && worked[text] > 1 {
			if repeats++; !strings.Contains(line, "may be a repeat") {
				g.t.Errorf("run twice, unannounced: %s", line)
			}
		}
	}
	state := filepath.Join(g.HeartbeatHome(), "state", "loop")
	for r := range (inbox.Results{Dir: filepath.Join(state, "results")}).Backward() {
		if r.Kind == tick.Job && r.Outcome != tick.RunAnswered {
			g.t.Errorf("%+v", r)
		} else if r.Kind == tick.Job {
			ended[r.Key]++
		}
	}
	for n := range *messages {
		text := fmt.Sprintf("errand-%d.", n)
		if records := ended[inbox.KeyDigest(text)]; worked[text] == 0 || records != 1 {
			g.t.Fatalf("%s was worked on %d times, and ended %d times", text, worked[text], records)
		}
		g.Eventually("the reply "+text, func() bool {
			heard, _ := os.ReadFile(filepath.Join(g.Work, "heard")) // there is none before the first
			return strings.Contains(string(heard), text)
		})
	}
	return repeats
}

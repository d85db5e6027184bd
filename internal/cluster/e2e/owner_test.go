package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/cluster/clustertest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

// pair starts an owner and its standby.
func pair(t *testing.T, etcd *clustertest.Etcd, ttl string, agent ...string) (owner, standby *machine) {
	t.Helper()
	owner = newMachine(t, "desk", []string{etcd.URL}, ttl).add(agent...).start()
	owner.await("alive")
	standby = newMachine(t, "server", []string{etcd.URL}, ttl).add(agent...).start()
	standby.awaitOwner(owner)
	return owner, standby
}

func TestAStandbyTakesOverUnderAHigherGenerationAndSaysSo(t *testing.T) {
	desk, server := pair(t, newEtcd(t), shortTTL, answers)
	desk.Must("heartbeat", "arm")
	desk.Must("heartbeat", "now") // at once, although the cluster has yet to record the generation
	before := desk.await("alive").Generation

	desk.kill()
	desk.says(0, "heartbeat pause", "The cluster has not recorded this")
	desk.Must("heartbeat", "resume")
	if after := server.await("alive").Generation; after <= before {
		t.Errorf("the generation went from %d to %d", before, after)
	}
	if a := awaitAlert("brian on server has taken over", server); !strings.Contains(a.Body, "server has taken it over from desk") {
		t.Error(a)
	}
	desk.says(1, "heartbeat now", "no lease")
	desk.start().awaitOwner(server)
}

func TestAStandbyIsHealthyAndPassesWorkOn(t *testing.T) {
	desk, server := pair(t, newEtcd(t), longTTL, answers)
	server.awaitPublished(desk, "alive")
	server.says(0, "watchdog status", "brian is on standby here", "desk has it")
	server.says(0, "heartbeat status --all", "Nothing needs attention on 2 machines", "desk up 1 alive brian alive", "server up 1 standby (this machine)")
	server.says(0, "watchdog doctor", "ok shared desk has it", "ok takeover")
	server.says(1, "heartbeat now", "desk has it")
	server.says(1, "heartbeat send hello", "brian is on another machine, desk")
	if slices.ContainsFunc(server.journal(), func(e journal.Entry) bool { return e.Event == journal.Beat }) {
		t.Error("the standby sent a beat")
	}

	// A restart of the owner's watchdog moves nothing.
	desk.stopWatchdog()
	server.awaitPeer("desk", "left")
	desk.watchdog = desk.Start("watchdog", "run")
	server.awaitPeer("desk", "up")
	if a := desk.await("alive"); a.Generation != 1 {
		t.Errorf("%+v", a)
	}
}

func TestArmHereMovesAnAgentWithItsPause(t *testing.T) {
	desk, server := pair(t, newEtcd(t), longTTL, answers)
	desk.Must("heartbeat", "pause")
	server.WaitStatus(name, "to know of the pause", func(a rig.AgentStatus) bool { return strings.Contains(a.Detail, "paused there") })
	server.says(0, "heartbeat resume", "desk has the agent, so run this there")
	server.says(0, "heartbeat arm --here", "Armed brian: generation 2")
	server.await("paused")
	desk.await("standby")
	server.Must("heartbeat", "resume")
	server.await("alive")

	// Removing it hands it back, with no wait for the lease to end.
	server.Must("heartbeat", "remove")
	if a := desk.await("alive"); a.Generation != 3 {
		t.Errorf("%+v", a)
	}
}

func TestAnAgentThatIsAddedAgainIsNotPaused(t *testing.T) {
	etcd := newEtcd(t)
	desk := newMachine(t, "desk", []string{etcd.URL}, longTTL).add(answers).start()
	desk.await("alive")
	desk.Must("heartbeat", "pause")
	desk.says(0, "heartbeat remove --purge", "It was shared")
	if a := desk.add(answers).await("alive"); a.Generation < 2 {
		t.Errorf("%+v", a)
	}
}

func TestWhatDoesNotTravelIsNamed(t *testing.T) {
	desk, server := pair(t, newEtcd(t), longTTL, answers)
	desk.says(0, "heartbeat job add brian triage --every 1h --text Triage.", "add the job on its other machines")
	desk.Must("heartbeat", "send", "Take your pills.", "--at", "1h")
	server.WaitStatus(name, "a warning", func(a rig.AgentStatus) bool { return len(a.Warnings) > 0 && a.Warnings[0].Reason == "jobs-differ" })

	server.Must("heartbeat", "arm", "--here")
	if a := awaitAlert("has taken over", server); !strings.Contains(a.Body, "its file here lacks them: triage") {
		t.Error(a)
	}
	awaitAlert("has messages that it will not get", desk)
	desk.says(0, "watchdog status", "left-behind", "server has it now")
}

func TestANewOwnerIsWarnedOfFilesThatTheLastMayHaveSeen(t *testing.T) {
	etcd, inbox := newEtcd(t), rig.New(t)
	desk, server := pair(t, etcd, longTTL, "shared = true", "harness = 'command'", "deliver = ['sh', '-c', 'tee -a got | heartbeat tick brian']",
		"[[job]]", "name = 'mail'", "text = 'Read it.'", "watch = ['"+inbox.Work+"']")
	server.Eventually("its first look at the files", func() bool { return server.Exists(filepath.Join(server.state(), "watched")) })
	inbox.Write("letter", "")
	desk.Eventually("the run to end", func() bool {
		return slices.ContainsFunc(desk.journal(), func(e journal.Entry) bool { return e.Event == journal.Ended })
	})
	server.Must("heartbeat", "arm", "--here")
	server.Eventually("its run", func() bool { return server.Exists("got") && strings.Contains(server.Read("got"), "letter") })
	if warning := "may have dealt with some of these files"; !strings.Contains(server.Read("got"), warning) || strings.Contains(desk.Read("got"), warning) {
		t.Error(desk.Read("got"), server.Read("got"))
	}
}

func TestAnAgentThatIsSharedOnlyOnOneMachineIsReported(t *testing.T) {
	endpoints := []string{newEtcd(t).URL}
	desk := newMachine(t, "desk", endpoints, shortTTL).add(strings.TrimPrefix(answers, "shared = true")).start()
	server := newMachine(t, "server", endpoints, shortTTL).add(answers).start()
	awaitAlert("runs an agent that another machine runs too", desk)
	desk.says(1, "watchdog doctor", "brian runs on server as a shared agent")
	server.says(1, "watchdog status --all", "brian alive not-shared")
	desk.Must("heartbeat", "add", name, "--shared")
	awaitAlert("has no more trouble with a cluster", desk)
}

func TestAStandbyThatCannotStartTheAgentAlerts(t *testing.T) {
	etcd := newEtcd(t)
	desk := newMachine(t, "desk", []string{etcd.URL}, shortTTL).add(answers).start()
	desk.await("alive")
	server := newMachine(t, "server", []string{etcd.URL}, shortTTL).add("shared = true", "harness = 'client'").start()
	server.awaitOwner(desk)

	desk.kill()
	if a := awaitAlert("has lost the machine that ran it", server); !strings.Contains(a.Body, "heartbeat arm brian --here") {
		t.Error(a)
	}
	desk.start().await("alive")
	awaitAlert("has become a standby", server)
}

func TestAStandbyStartsTheAgentWithItsReviveCommand(t *testing.T) {
	etcd := newEtcd(t)
	desk := newMachine(t, "desk", []string{etcd.URL}, shortTTL).add(answers).start()
	desk.await("alive")
	server := newMachine(t, "server", []string{etcd.URL}, shortTTL).add("shared = true", "harness = 'client'", "revive = ['touch', 'started']").start()
	server.awaitOwner(desk)
	desk.kill()
	server.Eventually("the agent to be started", func() bool { return server.Exists("started") })
}

func TestCutOffFromEtcdOnlySharedAgentsStop(t *testing.T) {
	etcd := newEtcd(t)
	desk := newMachine(t, "desk", []string{etcd.URL}, shortTTL).add(answers, "every = '1s'", "grace = '1h'")
	desk.Must("heartbeat", "add", "ada", "--every", "1s", "--", "heartbeat", "tick", "ada")
	desk.start().await("alive")

	etcd.Kill()
	if a := desk.await("unknown"); a.Reason != "no-lease" {
		t.Errorf("%+v", a)
	}
	stopped := desk.StatusOf("ada").LastTick
	awaitAlert("cannot take part in its cluster", desk)
	if ada, brian := desk.StatusOf("ada"), desk.StatusOf(name); !ada.LastTick.After(stopped) || !ada.LastTick.After(brian.LastTick) {
		t.Errorf("ada ticked at %v, and brian at %v", ada.LastTick, brian.LastTick)
	}
	desk.says(1, "watchdog status", "cluster-unreachable", "connection refused")

	etcd.Start()
	awaitAlert("has no more trouble with a cluster", desk)
	if a := desk.await("alive"); a.Generation != 1 {
		t.Errorf("%+v", a)
	}
}

func TestADeliverCommandDoesNotRunOnBesideTheNextOwner(t *testing.T) {
	slow := []string{
		"shared = true", "harness = 'command'", "timeout = '1h'",
		`deliver = ['sh', '-c', 'message=$(cat); case $message in *Ponder*) echo $$ >pid; exec sleep 3600;; esac; echo "$message" | tee -a got | heartbeat tick brian']`,
		"[[job]]", "name = 'ponder'", "every = '1h'", "text = 'Ponder.'",
	}
	desk, server := pair(t, newEtcd(t), shortTTL, slow...)
	desk.Must("heartbeat", "job", "run", name, "ponder")
	desk.Eventually("the turn", func() bool { return desk.Exists("pid") && strings.HasSuffix(desk.Read("pid"), "\n") })
	pid, _ := strconv.Atoi(strings.TrimSpace(desk.Read("pid")))

	desk.watchdog.Kill()
	server.await("alive")
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the command is still there: %v", err)
	}
	desk.says(0, "watchdog log", "cut short by the end of this machine's hold")
	if server.Eventually("the run to be reported", func() bool {
		return slices.ContainsFunc(server.journal(), func(e journal.Entry) bool { return e.Event == journal.Ended && e.Reason == tick.CutShort })
	}); server.Exists("pid") {
		t.Error("the run was sent again")
	}
	server.Must("heartbeat", "now")
	server.Must("heartbeat", "now")
	if got := server.Read("got"); strings.Count(got, "the job ponder") != 1 {
		t.Errorf("the agent should be told once that its run was cut short:\n%s", got)
	}
}

func TestNoGenerationFallsWhenEtcdIsWipedOrRestored(t *testing.T) {
	for _, restored := range []bool{false, true} {
		t.Run(map[bool]string{false: "wiped", true: "restored"}[restored], func(t *testing.T) {
			etcd, backup := newEtcd(t), ""
			desk, server := pair(t, etcd, shortTTL, answers)
			if restored {
				backup = etcd.Backup()
			}
			desk.Must("heartbeat", "arm")
			server.WaitStatus(name, "generation 2", func(a rig.AgentStatus) bool { return a.Generation >= 2 })

			// The standby never hears of the last generations.
			server.kill()
			for range 3 {
				desk.Must("heartbeat", "arm")
			}
			highest := desk.await("alive").Generation
			desk.kill()
			etcd.Replace(backup)
			if a := server.start().await("alive"); a.Generation <= highest {
				t.Errorf("the generation went from %d to %d", highest, a.Generation)
			}
			desk.start().awaitOwner(server)
		})
	}
}

func TestNoTextOrSecretGoesIntoEtcd(t *testing.T) {
	etcd := newEtcd(t)
	desk := newMachine(t, "desk", []string{etcd.URL}, longTTL, `notify = ["http://127.0.0.1:1/quince"]`)
	desk.Write("PROMPT.md", "quince")
	desk.add("shared = true", "harness = 'command'", "prompt = 'PROMPT.md'",
		"deliver = ['heartbeat', 'tick', 'brian', '--failed', 'no quince left']", "[[job]]", "name = 'triage'", "every = '1s'", "text = 'quince'")
	desk.start().await("failing")
	desk.Eventually("a run to end", func() bool {
		return slices.ContainsFunc(desk.journal(), func(e journal.Entry) bool { return e.Event == journal.Ended })
	})
	newMachine(t, "viewer", desk.endpoints).awaitPublished(desk, "failing")
	desk.stopWatchdog()

	logs, _ := filepath.Glob(filepath.Join(etcd.Data, "member", "wal", "*.wal"))
	written, err := os.ReadFile(logs[0])
	key := strings.Split(desk.Read(filepath.Join(desk.state(), "key.json")), `"`)[5]
	for text, wanted := range map[string]bool{"triage": true, "failing": true, "quince": false, key: false, desk.Root: false} {
		if err != nil || strings.Contains(string(written), text) != wanted {
			t.Errorf("%q in etcd: want %v (%v)", text, wanted, err)
		}
	}
}

func TestASharedAgentWithNoClusterIsReported(t *testing.T) {
	t.Parallel()
	desk := newMachine(t, "desk", []string{}).add(answers).start()
	if a := awaitAlert("cannot take part in its cluster", desk); !strings.Contains(a.Body, "config.toml names no cluster") {
		t.Error(a)
	}
	desk.says(1, "watchdog status --all", "no-lease", "desk up 1 unknown")
}

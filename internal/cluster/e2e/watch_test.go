package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/cluster/clustertest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// trio starts three machines, each with an agent of its own. The first has these further lines.
func trio(t *testing.T, lines ...string) (first, second, third *machine) {
	t.Helper()
	endpoints, own := []string{newEtcd(t).URL}, strings.TrimPrefix(answers, "shared = true")
	first = newMachine(t, "laptop", endpoints, append(lines, shortTTL)...).add(own).start()
	second, third = newMachine(t, "desk", endpoints, shortTTL).add(own).start(), newMachine(t, "server", endpoints, shortTTL).add(own).start()
	for _, m := range []*machine{first, second, third} {
		second.awaitPublished(m, "alive")
	}
	return first, second, third
}

func aboutLaptop(a alert) bool { return a.Subject == "machine:laptop" }

func TestALostMachineBringsOneAlertAndOneAllClear(t *testing.T) {
	laptop, desk, server := trio(t)
	laptop.kill()
	if a := awaitAlert("The machine laptop is lost", desk, server); !strings.Contains(a.Body, "it had the agent brian") {
		t.Error(a)
	}
	desk.says(1, "watchdog status --all", "The machine laptop is lost", "laptop lost it had the agent brian")
	desk.says(1, "watchdog doctor", "FAIL cluster laptop is lost")
	desk.says(0, "watchdog status")

	laptop.start()
	awaitAlert("The machine laptop is back", desk, server)
	// By the time that a later loss is told, any twin of those alerts would have been.
	mini := newMachine(t, "mini", desk.endpoints, shortTTL).start()
	desk.awaitPeer("mini", "up")
	mini.kill()
	awaitAlert("The machine mini is lost", laptop, desk, server)
	if told := alerts(aboutLaptop, laptop, desk, server); len(told) != 2 {
		t.Error(told)
	}
}

func TestTheAllClearDoesNotNeedTheMachineThatRaisedTheAlert(t *testing.T) {
	laptop, teller, other := trio(t)
	laptop.kill()
	if awaitAlert("The machine laptop is lost", teller, other); alerts(aboutLaptop, teller) == nil {
		teller, other = other, teller
	}
	teller.kill()
	laptop.start()
	awaitAlert("The machine laptop is back", laptop, other)
}

func TestAMachineThatSleepsOrLeavesIsNotLost(t *testing.T) {
	laptop, desk, server := trio(t, "sleeps = true")
	laptop.kill()
	desk.awaitPeer("laptop", "asleep")
	server.kill()
	awaitAlert("The machine server is lost", desk)
	if told := alerts(aboutLaptop, desk, server); told != nil {
		t.Error(told)
	}

	desk.says(1, "watchdog forget desk", "desk is up")
	desk.says(2, "watchdog forget nobody", "no machine")
	desk.says(0, "watchdog forget server")
	awaitAlert("The machine server has been forgotten", desk)

	laptop.start()
	desk.awaitPeer("laptop", "up")
	laptop.configure([]string{})
	desk.awaitPeer("laptop", "left")
	desk.says(0, "watchdog status --all", "Nothing needs attention on 2 machines")
}

func TestTwoMachinesWithOneNameAreNamedOnBoth(t *testing.T) {
	endpoints := []string{newEtcd(t).URL}
	first := newMachine(t, "desk", endpoints, longTTL).add(answers).start()
	first.await("alive")
	second := newMachine(t, "desk", endpoints, longTTL).add(answers).start()
	for _, m := range []*machine{first, second} {
		m.Eventually("the warning", func() bool { return strings.Contains(m.Run("watchdog", "status").Stdout, "name-taken") })
		m.says(1, "watchdog doctor", "FAIL cluster", "named desk", "set machine in config.toml")
	}
	first.await("alive")
	second.await("unknown")

	second.name = "server"
	second.configure(endpoints, longTTL)
	second.awaitOwner(first)
}

func TestABadAddressOrCertificateIsNamedByStatusAndDoctor(t *testing.T) {
	t.Parallel()
	box := rig.New(t)
	ours, theirs := clustertest.NewCerts(box, "ours"), clustertest.NewCerts(box, "theirs")
	etcd := clustertest.NewEtcd(box, ours)
	etcd.Start()
	cert, key := ours.Issue("desk")
	strange, strangeKey := theirs.Issue("desk")
	files := func(ca, cert, key string) string {
		return fmt.Sprintf("cluster_ca = %q\ncluster_cert = %q\ncluster_key = %q", ca, cert, key)
	}
	good := newMachine(t, "good", []string{etcd.URL}, files(ours.CA, cert, key)).add(answers).start()
	good.await("alive")

	for fault, c := range map[string]struct{ endpoint, files, want string }{
		"no server":      {"https://127.0.8.1:2379", files(ours.CA, cert, key), "connection refused"},
		"other CA":       {etcd.URL, files(theirs.CA, cert, key), "signed by unknown authority"},
		"other client":   {etcd.URL, files(ours.CA, strange, strangeKey), "refused this machine's certificate"},
		"no client":      {etcd.URL, files(ours.CA, "", ""), "refused this machine's certificate"},
		"other key":      {etcd.URL, files(ours.CA, cert, strangeKey), "private key does not match"},
		"missing CA":     {etcd.URL, files(ours.CA+".old", cert, key), "cluster_ca cannot be used"},
		"key for the CA": {etcd.URL, files(key, cert, key), "holds no certificate"},
		"no TLS":         {strings.Replace(etcd.URL, "https", "http", 1), "", "http or https"},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "desk", []string{c.endpoint}, shortTTL, c.files)
			m.Start("watchdog", "run")
			for _, command := range [][]string{{"status"}, {"status", "--all"}, {"doctor"}} {
				m.Eventually(fmt.Sprint(command, " to say ", c.want), func() bool {
					r := m.Run("watchdog", command...)
					return r.Status == 1 && strings.Contains(strings.Join(strings.Fields(r.Stdout), " "), c.want)
				})
			}
		})
	}
}

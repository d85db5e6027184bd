package web

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestTheServerFollowsTheSettingsAndNeverStopsTheWatchdog(t *testing.T) {
	t.Parallel()
	rival, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer rival.Close()
	address := rival.Addr().String()
	listen := fmt.Sprintf("listen = %q\n", address)
	m := newMachine(t, listen)
	answers := func(login string, want int) {
		t.Helper()
		m.Eventually(fmt.Sprint("the status ", want), func() bool { got, _ := get("http://" + login + address + "/healthz"); return got == want })
	}

	m.waitWarning(address + " is in use")
	m.Eventually("the log to say so", func() bool { return strings.Contains(m.watchdog.Output(), "is in use") })
	rival.Close()
	answers("", http.StatusOK)

	m.put("config.toml", listen+`token = "sesame"`)
	answers("", http.StatusUnauthorized)
	answers("me:sesame@", http.StatusOK)

	m.put("config.toml", `listen = "nonsense"`)
	m.Eventually("the log to name the bad setting", func() bool { return strings.Contains(m.watchdog.Output(), "not a host and a port") })
	m.waitWarning("not a host and a port")
	answers("me:sesame@", http.StatusOK)

	m.put("config.toml", `listen = "0.0.0.0:0"`)
	m.waitWarning("no token is set")
	answers("", 0)

	m.put("config.toml", anyPort)
	address = m.page().Host
	answers("", http.StatusOK)
	m.put("config.toml", "")
	answers("", 0)
	m.Eventually("status to drop the page", func() bool { page, warnings := m.said(); return page == "" && warnings == "[]" })
	if !m.watchdog.Running() {
		t.Error("the watchdog has ended")
	}
}

func TestNoPromptKeyOrURLIsServed(t *testing.T) {
	t.Parallel()
	m := newMachine(t, anyPort+`notify = ["generic://127.0.0.1:9/hidden-topic"]`+"\n"+`token = "hidden-token"`)
	// The command lets out single words, which are too short to be masked as a quotation.
	m.put("agents/ada.toml", fmt.Sprintf("harness = 'command'\nevery = '1s'\nprompt = %q\ndeliver = ['sh', '-c', %q]\n",
		m.Write("orders.md", "hidden-orders"), `grep -o -e hidden-orders -e 'key=[0-9a-f]*' >&2; exit 3`))
	m.Start("heartbeat", "run")
	m.Eventually("the command's output in status", func() bool { return strings.Contains(m.StatusOf("ada").Detail, "hidden-orders") })

	for _, path := range []string{"/", "/agents/ada", "/status.json", "/metrics"} {
		m.Eventually("the failure at "+path, func() bool {
			_, body := get("http://me:hidden-token@" + m.page().Host + path)
			if strings.Contains(body, "hidden-") || strings.Contains(body, "key=") {
				t.Fatalf("%s shows a secret:\n%s", path, body)
			}
			return strings.Contains(body, "send-failed")
		})
	}
}

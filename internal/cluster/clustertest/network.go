package clustertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// A Network is two switches with no link between them. Each host is plugged into one, or neither.
// It lies in namespaces of its own, so that tests may have one each.
type Network struct {
	box   *rig.Sandbox
	core  *Host
	hosts int
}

// A Host is a network namespace. The nil Host is the test's own.
type Host struct {
	IP string

	network *Network
	holder  *rig.Process
	port    string
}

// The places for a host's cable.
const (
	Main      = "main"
	Island    = "island"
	Unplugged = ""
)

// NewNetwork returns a network with no hosts.
func NewNetwork(box *rig.Sandbox) *Network {
	rig.NeedNamespaces(box.TB())
	for _, tool := range []string{"ip", "unshare", "nsenter"} {
		box.Tool(tool)
	}
	n := &Network{box: box}
	n.core = n.namespace()
	for _, name := range []string{Main, Island} {
		n.core.ip("link add name %s up type bridge", name)
	}
	return n
}

func (n *Network) namespace() *Host {
	h := &Host{network: n, holder: n.box.Start("unshare", "--net", "sleep", "infinity")}
	ours := namespaceOf("self")
	n.box.Eventually("a network namespace", func() bool { return h.namespace() != ours })
	return h
}

// AddHost returns a new host on the main switch.
func (n *Network) AddHost() *Host {
	n.hosts++
	h := n.namespace()
	h.IP, h.port = fmt.Sprintf("10.9.0.%d", n.hosts), fmt.Sprintf("port%d", n.hosts)
	n.core.ip("link add name %s up type veth peer name eth0 netns %d", h.port, h.holder.PID)
	h.ip("address add %s/24 dev eth0", h.IP)
	h.ip("link set dev eth0 up")
	h.ip("link set dev lo up")
	h.Plug(Main)
	return h
}

// Plug moves the host's cable. Its link stays up, so what cannot arrive is lost in silence.
func (h *Host) Plug(into string) {
	if into == Unplugged {
		h.network.core.ip("link set dev %s nomaster", h.port)
	} else {
		h.network.core.ip("link set dev %s master %s", h.port, into)
	}
}

func (h *Host) ip(format string, args ...any) {
	h.network.box.Must("nsenter", append([]string{h.enter(), "ip"}, strings.Fields(fmt.Sprintf(format, args...))...)...)
}

func (h *Host) enter() string { return fmt.Sprintf("--net=/proc/%d/ns/net", h.holder.PID) }

// Start runs a program of a sandbox on the host, in the background.
func (h *Host) Start(box *rig.Sandbox, name string, args ...string) *rig.Process {
	if h == nil {
		return box.Start(name, args...)
	}
	return box.Start("nsenter", append([]string{h.enter(), box.Command(name).Path}, args...)...)
}

// Signal signals every program on the host, and those that they start meanwhile.
func (h *Host) Signal(signal syscall.Signal) {
	namespace, signalled := h.namespace(), map[int]bool{h.holder.PID: true}
	for found := true; found; {
		found = false
		processes, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
		for _, path := range processes {
			if pid, _ := strconv.Atoi(filepath.Base(path)); !signalled[pid] && namespaceOf(filepath.Base(path)) == namespace {
				_ = syscall.Kill(pid, signal) // it may have just ended
				signalled[pid], found = true, true
			}
		}
	}
}

func (h *Host) namespace() string { return namespaceOf(strconv.Itoa(h.holder.PID)) }

func namespaceOf(pid string) string {
	name, _ := os.Readlink("/proc/" + pid + "/ns/net") // a process that has ended has none
	return name
}

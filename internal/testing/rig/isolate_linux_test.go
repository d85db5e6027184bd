package rig

import (
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestNamespacesHaveOnlyLoopbackAndReapOrphans(t *testing.T) {
	NeedNamespaces(t)
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if up, loopback := i.Flags&net.FlagUp != 0, i.Flags&net.FlagLoopback != 0; up != loopback {
			t.Errorf("interface %s is %v", i.Name, i.Flags)
		}
	}
	if self, _ := os.Readlink("/proc/self"); os.Getppid() != 1 || self != strconv.Itoa(os.Getpid()) {
		t.Errorf("pid %d has parent %d, and /proc calls it %s", os.Getpid(), os.Getppid(), self)
	}

	s := New(t)
	orphan := strings.TrimSpace(s.Must("sh", "-c", "sleep 0.1 & echo $!"))
	s.Eventually("the orphan to be reaped", func() bool { return !s.Exists("/proc/" + orphan) })
}

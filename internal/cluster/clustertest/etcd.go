// Package clustertest runs a real etcd for tests, on loopback or on a network of their own.
package clustertest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// An Etcd is one node.
type Etcd struct {
	URL  string
	Data string // its folder

	box     *rig.Sandbox
	host    *Host // nil on loopback
	args    []string
	process *rig.Process
}

// addresses gives each node on loopback an address of its own, so that no test races for a port.
var addresses atomic.Int32

// NewEtcd returns a cluster of one node on loopback, which is not yet running. It has TLS if certs is set.
func NewEtcd(box *rig.Sandbox, certs *Certs) *Etcd {
	rig.NeedNamespaces(box.TB())
	ip := fmt.Sprintf("127.0.9.%d", addresses.Add(1))
	return newEtcd(box, nil, ip, []string{ip}, certs)
}

// StartEtcd is [NewEtcd] with no TLS, once it serves.
func StartEtcd(box *rig.Sandbox) *Etcd {
	e := NewEtcd(box, nil)
	e.Start()
	e.WaitHealthy()
	return e
}

// StartCluster starts a node on each host, with TLS.
func StartCluster(box *rig.Sandbox, hosts []*Host, certs *Certs) (nodes []*Etcd) {
	var ips []string
	for _, h := range hosts {
		ips = append(ips, h.IP)
	}
	for _, h := range hosts {
		e := newEtcd(box, h, h.IP, ips, certs)
		e.Start()
		nodes = append(nodes, e)
	}
	return nodes
}

func newEtcd(box *rig.Sandbox, host *Host, ip string, all []string, certs *Certs) *Etcd {
	scheme := "http"
	if certs != nil {
		scheme = "https"
	}
	peerURL := func(ip string) string { return scheme + "://" + ip + ":2380" }
	var peers []string
	for _, ip := range all {
		peers = append(peers, ip+"="+peerURL(ip))
	}
	e := &Etcd{URL: scheme + "://" + ip + ":2379", Data: filepath.Join(box.Root, "etcd-"+ip), box: box, host: host}
	e.args = []string{
		box.Tool("etcd"), "--name", ip, "--data-dir", e.Data, "--auto-compaction-retention", "1h", "--logger", "zap", "--log-level", "error",
		"--listen-client-urls", e.URL, "--advertise-client-urls", e.URL,
		"--listen-peer-urls", peerURL(ip), "--initial-advertise-peer-urls", peerURL(ip), "--initial-cluster", strings.Join(peers, ","),
	}
	if certs != nil {
		cert, key := certs.Issue(ip)
		for _, side := range []string{"--", "--peer-"} {
			e.args = append(e.args, side+"cert-file", cert, side+"key-file", key, side+"trusted-ca-file", certs.CA, side+"client-cert-auth")
		}
	}
	return e
}

// Start starts the node, on the data that it has.
func (e *Etcd) Start() { e.process = e.host.Start(e.box, e.args[0], e.args[1:]...) }

// Kill ends the node at once.
func (e *Etcd) Kill() { e.process.Kill() }

// WaitHealthy waits until a node on loopback, with no TLS, serves.
func (e *Etcd) WaitHealthy() {
	e.box.Eventually("etcd to serve", func() bool { return strings.Contains(e.Get("/health"), `"true"`) })
}

// Get returns a page of such a node, or "".
func (e *Etcd) Get(path string) string {
	reply, err := (&http.Client{Timeout: 10 * time.Second}).Get(e.URL + path)
	if err != nil {
		return ""
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}

// Replace restarts the node on a copy of a folder, or with "" on no data.
func (e *Etcd) Replace(backup string) {
	e.Kill()
	if err := os.RemoveAll(e.Data); err != nil {
		e.box.TB().Fatal(err)
	}
	if backup != "" {
		e.box.Must("cp", "-a", backup, e.Data)
	}
	e.Start()
	e.WaitHealthy()
}

// Backup restarts the node, and returns a copy of its data as it was in between.
func (e *Etcd) Backup() string {
	e.Kill()
	e.box.Must("cp", "-a", e.Data, e.Data+".backup")
	e.Start()
	e.WaitHealthy()
	return e.Data + ".backup"
}

package config

import (
	"fmt"
	"net"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestClusterSettings(t *testing.T) {
	for text, want := range map[string]Cluster{
		`cluster = "HTTP://localhost:2379/"`:                         {Endpoints: []string{"http://localhost:2379"}, TTL: 30 * time.Second},
		"cluster = ['http://[::1]:2379']\ncluster_ttl = '1 min'":     {Endpoints: []string{"http://[::1]:2379"}, TTL: time.Minute},
		"cluster = ['http://etcd:2379']\ncluster_insecure = true":    {Endpoints: []string{"http://etcd:2379"}, TTL: 30 * time.Second, Insecure: true},
		"cluster = ['https://etcd:2379']\ncluster_ca = 'tls/ca.crt'": {Endpoints: []string{"https://etcd:2379"}, TTL: 30 * time.Second, CA: "/home/tls/ca.crt"},
	} {
		if got, err := ParseMachine("/home/config.toml", text); err != nil || !reflect.DeepEqual(got.Cluster, want) {
			t.Errorf("%q: got %+v, %v, want %+v", text, got.Cluster, err, want)
		}
	}
}

func TestBadClusterSettingsGetACauseAndAFix(t *testing.T) {
	for _, tt := range []struct{ text, want, fix string }{
		{`cluster = ["http://127.0.0.1:2379", "http://etcd:2379"]`, "cluster: http://etcd:2379 is not on this machine, and has no TLS", "cluster_insecure = true"},
		{`cluster = ["etcd:2379"]`, "cluster: entry 1 is not an http or https URL", "https://etcd-1:2379"},
		{`cluster = ["https://etcd"]`, "cluster: entry 1 must end with the port", ""},
		{`cluster = ["https://root:s3cret@etcd:2379"]`, "cluster: entry 1 has a user name", "cluster_cert"},
		{`cluster_ttl = "1s"`, `cluster_ttl = "1s": must be whole seconds, from 2 s to 1 h`, ""},
		{"cluster_ttl = 30", "cluster_ttl = 30: no unit", `"30s"`},
		{`machine = "a/b"`, `machine = "a/b": not a host name`, ""},
		{`cluster_cert = "/a.crt"`, `cluster_cert = "/a.crt": needs its key`, "cluster_key"},
		{"shared = true", "shared does not belong in this file", "agents/NAME.toml"},
	} {
		_, err := ParseMachine("/home/config.toml", tt.text)
		wantError(t, err, "/home/config.toml:1: "+tt.want, tt.fix)
	}
}

func FuzzNoEndpointIsInTheClearUnlessItIsLoopback(f *testing.F) {
	f.Add("http://localhost:2379", "30s")
	f.Add("HTTP://[::1]:2379/", "1.5 min")
	f.Add("http://localhost:80@etcd:2379", "2")
	f.Fuzz(func(t *testing.T, endpoint, ttl string) {
		m, err := ParseMachine("/config.toml", fmt.Sprintf("cluster = %q\ncluster_ttl = %q", endpoint, ttl))
		if err != nil {
			return
		}
		scheme, address, _ := strings.Cut(m.Cluster.Endpoints[0], "://")
		host, _, err := net.SplitHostPort(address)
		if err != nil || scheme != "https" && !isLoopback(host) || m.Cluster.TTL < minTTL {
			t.Errorf("accepted %+v (%v)", m.Cluster, err)
		}
	})
}

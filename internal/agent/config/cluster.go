package config

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// Cluster holds the settings by which a machine joins others. The zero value joins none.
type Cluster struct {
	Endpoints []string      `json:"endpoints"`
	Machine   string        `json:"machine,omitempty"` // "" for the host name
	TTL       time.Duration `json:"ttl_ns"`
	// CA, Cert and Key are absolute paths, or "".
	CA       string `json:"ca,omitempty"`
	Cert     string `json:"cert,omitempty"`
	Key      string `json:"key,omitempty"`
	Insecure bool   `json:"insecure,omitempty"`
	Sleeps   bool   `json:"sleeps,omitempty"`
}

const (
	defaultTTL = 30 * time.Second
	// etcd grants no shorter lease.
	minTTL, maxTTL = 2 * time.Second, time.Hour
	maxMachineName = 253
)

// IsSet reports whether the machine is to join a cluster.
func (c Cluster) IsSet() bool { return len(c.Endpoints) > 0 }

// Name returns the machine's name in the cluster.
func (c Cluster) Name() string {
	host, _ := os.Hostname() // two machines without one are told that they share a name
	return cmp.Or(c.Machine, host, "localhost")
}

func (c *Cluster) settings() []setting {
	return []setting{
		{"cluster", into(&c.Endpoints, parseEndpoints)},
		{"machine", into(&c.Machine, fromText(parseMachineName))},
		{"cluster_ttl", into(&c.TTL, parseTTL)},
		{"cluster_ca", into(&c.CA, parseText)},
		{"cluster_cert", into(&c.Cert, parseText)},
		{"cluster_key", into(&c.Key, parseText)},
		{"cluster_insecure", into(&c.Insecure, parseBool)},
		{"sleeps", into(&c.Sleeps, parseBool)},
	}
}

func parseEndpoints(value any) ([]string, error) {
	const example = `write the client URL of each etcd node, such as ["https://etcd-1:2379"]`
	endpoints, ok := parseList(listOf(value))
	if !ok {
		return nil, newError("must be a list of text", example)
	}
	for i, text := range endpoints {
		switch u, ok := parseURL(strings.TrimSpace(text)); {
		case !ok || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
			return nil, newError(fmt.Sprintf("entry %d is not an http or https URL", i+1), example)
		case u.User != nil:
			return nil, newError(fmt.Sprintf("entry %d has a user name, which is not used", i+1), "remove it, and set cluster_cert and cluster_key")
		case !isPort(u.Port()) || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "":
			return nil, newError(fmt.Sprintf("entry %d must end with the port", i+1), example)
		default:
			endpoints[i] = u.Scheme + "://" + u.Host
		}
	}
	return endpoints, nil
}

func parseMachineName(name string) (string, error) {
	allowed := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(".-_", r) }
	if len(name) > maxMachineName || strings.ContainsFunc(name, func(r rune) bool { return !allowed(r) }) {
		return "", newError("not a host name", `use letters, digits, ".", "-" and "_", as in "laptop"`)
	}
	return name, nil
}

func parseTTL(value any) (time.Duration, error) {
	if n, bare := value.(int64); bare {
		return 0, newError("no unit", fmt.Sprintf(`write "%ds"`, n))
	}
	ttl, err := parseDuration(value)
	if err != nil || ttl < minTTL || ttl > maxTTL || ttl%time.Second != 0 {
		return 0, newError("must be whole seconds, from 2 s to 1 h", `write "30s", unless you have measured your network`)
	}
	return ttl, nil
}

// check checks the keys against each other. Paths start at the folder of the file.
func (c *Cluster) check(doc *document) (err error) {
	if c.IsSet() {
		c.TTL = cmp.Or(c.TTL, defaultTTL)
	}
	for _, file := range []struct {
		key  string
		path *string
	}{{"cluster_ca", &c.CA}, {"cluster_cert", &c.Cert}, {"cluster_key", &c.Key}} {
		if *file.path == "" {
			continue
		}
		if *file.path, err = resolvePath(filepath.Dir(doc.path), *file.path); err != nil {
			return doc.errorFor(file.key, err)
		}
	}
	switch {
	case c.Cert != "" && c.Key == "":
		return doc.errorFor("cluster_cert", newError("needs its key", "set cluster_key too"))
	case c.Key != "" && c.Cert == "":
		return doc.errorFor("cluster_key", newError("needs its certificate", "set cluster_cert too"))
	}
	for _, endpoint := range c.Endpoints {
		if u, _ := url.Parse(endpoint); u.Scheme == "http" && !isLoopback(u.Hostname()) && !c.Insecure {
			return doc.errorFor("cluster", fault.New("%s is not on this machine, and has no TLS", endpoint).
				Try("use https or, on a network that is encrypted already, set cluster_insecure = true"))
		}
	}
	return nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

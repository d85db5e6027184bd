package etcd

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

func loadTLS(c config.Cluster) (*tls.Config, error) {
	security := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CA != "" {
		pem, err := os.ReadFile(c.CA)
		if security.RootCAs = x509.NewCertPool(); err == nil && !security.RootCAs.AppendCertsFromPEM(pem) {
			err = fmt.Errorf("%s holds no certificate in PEM form", c.CA)
		}
		if err != nil {
			return nil, fault.New("cluster_ca cannot be used: %w", err).Try("name the certificate that signed etcd's own")
		}
	}
	if c.Cert != "" {
		pair, err := tls.LoadX509KeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, fault.New("cluster_cert and cluster_key cannot be used: %w", err).Try("name this machine's certificate and its key, in PEM form")
		}
		// Go would offer none that the server's authority has not signed, which hides the cause.
		security.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return security, nil
}

// Check returns what is wrong with each endpoint, or nil where nothing is. It asks over plain
// HTTP, because the client reports a bad address or certificate as a timeout.
func (s *Store) Check(ctx context.Context) []error {
	faults := make([]error, len(s.settings.Endpoints))
	var wg sync.WaitGroup
	for i, endpoint := range s.settings.Endpoints {
		wg.Go(func() {
			if err := s.check(ctx, endpoint); err != nil {
				faults[i] = fmt.Errorf("%s: %w", endpoint, err)
			}
		})
	}
	wg.Wait()
	return faults
}

func (s *Store) check(ctx context.Context, endpoint string) error {
	security, err := loadTLS(s.settings)
	if err != nil {
		return err
	}
	client := http.Client{
		Transport: &http.Transport{TLSClientConfig: security, DisableKeepAlives: true}, Timeout: 2 * s.timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint+"/health", nil)
	if err != nil {
		return err
	}
	reply, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return withFix(failure)
	}
	defer reply.Body.Close()
	switch body, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<10)); {
	case !strings.Contains(string(body), `"health"`):
		return fault.New("what answers is not etcd's client port").Try("correct cluster in config.toml; the port is usually 2379")
	case reply.StatusCode != http.StatusOK:
		return fault.New("etcd has no quorum, or has raised an alarm").Try("bring most of its nodes back, and see `etcdctl alarm list`")
	}
	return nil
}

func withFix(failure *url.Error) error {
	switch err := failure.Err; {
	case failure.Timeout():
		return fault.New("no answer").Try("check the address and the network, and that most of etcd's nodes are running")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fault.New("%w", err).Try("check cluster_ca, and that etcd's certificate is for this address")
	case strings.Contains(err.Error(), "remote error: tls"): // its type is not exported
		return fault.New("etcd refused this machine's certificate: %w", err).Try("check cluster_cert and cluster_key")
	case errors.Is(err, http.ErrSchemeMismatch), errors.Is(err, io.EOF):
		return fault.New("%w", err).Try("check whether etcd serves http or https there, and that this is its client port, usually 2379")
	default:
		return fault.New("%w", err).Try("check the address, and that etcd is running")
	}
}

// explain returns the best account of a call that has failed at every endpoint.
func (s *Store) explain(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[rpctypes.EtcdError](err); ok && !errors.Is(err, rpctypes.ErrNoLeader) {
		return fault.New("etcd refuses: %w", refusal).Try("see its log")
	}
	faults := slices.DeleteFunc(s.Check(ctx), func(err error) bool { return err == nil })
	switch {
	case len(faults) == 0:
		return fault.New("etcd does not answer in time: %w", err).Try("if this lasts, raise cluster_ttl")
	case len(s.settings.Endpoints) == 1:
		return fmt.Errorf("etcd cannot be reached at %w", faults[0])
	}
	return fmt.Errorf("none of etcd's %d endpoints serves, such as %w", len(s.settings.Endpoints), faults[0])
}

package clustertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// Certs is a certificate authority.
type Certs struct {
	CA string // the file of its certificate

	box  *rig.Sandbox
	dir  string
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// NewCerts makes an authority, with its files in a folder of its name.
func NewCerts(box *rig.Sandbox, name string) *Certs {
	c := &Certs{box: box, dir: box.Mkdir(name)}
	c.CA, _ = c.sign(name, &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
	return c
}

// Issue returns the files of a certificate for a client or a server, which is for the name if that is an address.
func (c *Certs) Issue(name string) (cert, key string) {
	template := &x509.Certificate{KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}}
	if ip := net.ParseIP(name); ip != nil {
		template.IPAddresses = []net.IP{ip}
	}
	return c.sign(name, template)
}

func (c *Certs) sign(name string, template *x509.Certificate) (certFile, keyFile string) {
	must := func(err error) {
		if err != nil {
			c.box.TB().Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(err)
	template.Subject, template.NotBefore, template.NotAfter = pkix.Name{CommonName: name}, time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	if template.IsCA {
		c.cert, c.key = template, key
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, c.cert, &key.PublicKey, c.key)
	must(err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(err)
	write := func(suffix, kind string, der []byte) string {
		return c.box.Write(filepath.Join(c.dir, name+suffix), string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return write(".crt", "CERTIFICATE", certDER), write(".key", "PRIVATE KEY", keyDER)
}

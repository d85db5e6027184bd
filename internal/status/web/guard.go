package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

// policy lets the page load nothing but its own files, and run no script that
// found its way into a name or an error.
const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard passes on only the requests that are meant for us and may see us.
func (e endpoint) guard(next http.Handler) http.Handler {
	names := e.names()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !addressedTo(names, r):
			http.Error(w, "this is not the watchdog's host name; use its IP address, or the name in its listen setting", http.StatusForbidden)
		case e.token != "" && !carries(r, e.token):
			w.Header().Set("WWW-Authenticate", `Basic realm="heartbeat: the password is the token in config.toml"`)
			http.Error(w, "the token is missing or wrong", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// names returns the host names that we answer to, in lower case. Any other may
// be a web site's, pointed at us so that its scripts can read the page.
func (e endpoint) names() []string {
	names := []string{"localhost"}
	if host, _, _ := net.SplitHostPort(e.listen); host != "" {
		names = append(names, strings.ToLower(host))
	}
	if machine, err := os.Hostname(); err == nil && e.token != "" {
		machine = strings.ToLower(machine)
		short, _, _ := strings.Cut(machine, ".")
		names = append(names, machine, short, short+".local")
	}
	return names
}

// addressedTo ignores the port, which a tunnel changes.
func addressedTo(names []string, r *http.Request) bool {
	host := strings.ToLower(strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), "."))
	ip := net.ParseIP(host)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return slices.Contains(names, host) || ip.IsLoopback() || local != nil && ip.Equal(local.IP)
}

// carries takes the token as a bearer token or, for browsers, as a password.
func carries(r *http.Request, token string) bool {
	_, given, _ := r.BasicAuth()
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = bearer
	}
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

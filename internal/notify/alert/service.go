package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/matrix"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/push/ntfy"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"github.com/heartbeat/heartbeat/internal/notify/scheme"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
)

// Several services use the default client and take no context. Without a limit
// on it, each try at a server that never answers would leak a connection.
func init() { http.DefaultClient.Timeout = 2 * time.Minute }

// A serviceURL names a destination in shoutrrr's notation. It is a secret.
type serviceURL string

func (s serviceURL) name() string {
	name, _ := scheme.Of(string(s))
	return cmp.Or(name, "notify")
}

func (s serviceURL) check() error {
	return s.withService(func(service types.Service, u *url.URL) error {
		if _, ok := service.(*matrix.Service); ok {
			return new(matrix.Config).SetURL(u) // Initialize would log in
		}
		return service.Initialize(u, nil)
	})
}

func (s serviceURL) send(ctx context.Context, m Message) error {
	done := make(chan error, 1)
	go func() {
		done <- s.withService(func(service types.Service, u *url.URL) error { return deliver(service, u, m) })
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return errors.New("timed out")
		}
		return ctx.Err()
	}
}

// withService calls do with a new service and its URL. All use of shoutrrr goes
// through it, so that no secret reaches an error and no panic escapes. It replaces
// the library's router, whose errors show the URL and hide the cause.
func (s serviceURL) withService(do func(types.Service, *url.URL) error) (err error) {
	u, err := url.Parse(string(s))
	if err != nil {
		return fault.New("not a valid URL").Try("percent-encode special characters in passwords and tokens")
	}
	name, known := scheme.Of(string(s))
	if !known || u.Scheme == "" {
		return fault.New("not a known notification service").Try(`write "desktop", a URL such as "ntfy://ntfy.sh/TOPIC", or a webhook's address`)
	}
	if name == scheme.Webhook && !strings.HasPrefix(u.Scheme, name) {
		u.Scheme = name + "+" + u.Scheme
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the %s service failed on this URL: %v", name, p)
		}
		err = redact.Error(err, string(s))
	}()
	service, err := new(router.ServiceRouter).NewService(name)
	if err != nil {
		return err
	}
	if u.Scheme != name {
		custom, ok := service.(types.CustomURLService)
		if !ok {
			return fmt.Errorf("%s takes no + in its scheme", name)
		}
		if u, err = custom.GetServiceURLFromCustom(u); err != nil {
			return err
		}
	}
	return do(service, u)
}

func deliver(service types.Service, u *url.URL, m Message) error {
	if err := service.Initialize(u, nil); err != nil {
		return err
	}
	if connection, ok := service.(io.Closer); ok {
		defer connection.Close()
	}
	// Its own client ignores proxy settings, and never closes its connection.
	if n, ok := service.(*ntfy.Service); ok && !n.Config.DisableTLSVerification {
		n.SetHTTPClient(http.DefaultClient)
	}
	if takesTitle(u) {
		return service.Send(m.Body(), &types.Params{types.TitleKey: m.Title()})
	}
	return service.Send(m.Title()+"\n"+m.Body(), &types.Params{})
}

// takesTitle reports whether the service shows a title and the user has set
// none. Some others drop a title, and some refuse the whole message for it.
func takesTitle(u *url.URL) bool {
	options, _ := url.ParseQuery(strings.ToLower(u.RawQuery)) // Initialize has validated it
	switch u.Scheme {
	case "bark", "gotify", "ntfy", "pushbullet", "pushover", "smtp":
		return !options.Has("title") && !options.Has("subject")
	case "generic":
		return options.Get("template") == "json"
	}
	return false
}

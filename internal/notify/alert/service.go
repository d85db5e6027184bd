package alert

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/matrix"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/mattermost"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/slack"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/incident/opsgenie"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/incident/pagerduty"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/push/ntfy"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"github.com/heartbeat/heartbeat/internal/notify/scheme"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
)

// A serviceURL names a destination in shoutrrr's notation. It is a secret.
type serviceURL string

func (s serviceURL) name() string {
	if c := s.chat(); c != nil {
		return c.name
	}
	name, _ := scheme.Of(string(s))
	return cmp.Or(name, "notify")
}

func (s serviceURL) chat() *chat {
	if !strings.HasPrefix(strings.ToLower(string(s)), "http") {
		return nil
	}
	u, err := url.Parse(string(s))
	if err != nil {
		return nil
	}
	return chatAt(u)
}

func (s serviceURL) style() spool.Style {
	name, _ := scheme.Of(string(s))
	option, pages := threadOption[name]
	if !pages {
		return spool.Digest
	}
	if u, err := url.Parse(string(s)); err == nil && options(u).Get(option) != "" {
		return spool.OneIncident
	}
	return spool.Pager
}

// maxText holds, for the services that refuse or cut our longest message, the bytes that they take.
var maxText = map[string]int{"discord": 2000, "pagerduty": 1024, "pushover": 1024, "twilio": 1600, "wecom": 2048}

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
	m.size = maxText[s.name()]
	go func() {
		if c := s.chat(); c != nil {
			done <- redact.Error(post(ctx, string(s), nil, c.body(m.text())), string(s))
		} else {
			done <- s.withService(func(service types.Service, u *url.URL) error { return deliver(ctx, service, u, m) })
		}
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

func deliver(ctx context.Context, service types.Service, u *url.URL, m Message) error {
	if err := service.Initialize(u, nil); err != nil {
		return err
	}
	if connection, ok := service.(io.Closer); ok {
		defer connection.Close()
	}
	text := m.text()
	switch service := service.(type) {
	case *pagerduty.Service:
		return sendToPagerDuty(service, u, m)
	case *opsgenie.Service:
		return sendToOpsgenie(ctx, service, m)
	case *slack.Service:
		text = slackText.Replace(text)
	case *mattermost.Service:
		client := service.GetHTTPClient()
		client.Transport = noRedirect{client.Transport}
	case *ntfy.Service:
		// Its own client ignores proxy settings, follows redirects and never closes its connection.
		service.SetHTTPClient(http.DefaultClient)
		if service.Config.DisableTLSVerification {
			unverified := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} //nolint:gosec // as the URL asks
			service.SetHTTPClient(&http.Client{Transport: noRedirect{unverified}, Timeout: http.DefaultClient.Timeout})
		}
	}
	if title, body, _ := strings.Cut(text, "\n"); takesTitle(u) {
		return service.Send(body, &types.Params{types.TitleKey: title})
	}
	return service.Send(text, &types.Params{})
}

// options returns those of a service's URL, in lower case.
func options(u *url.URL) url.Values {
	values, _ := url.ParseQuery(strings.ToLower(u.RawQuery)) // the service says what is wrong with it
	return values
}

// takesTitle reports whether the service shows a title and the user has set
// none. Some others drop a title, and some refuse the whole message for it.
func takesTitle(u *url.URL) bool {
	switch options := options(u); u.Scheme {
	case "bark", "gotify", "ntfy", "pushbullet", "pushover", "smtp":
		return !options.Has("title") && !options.Has("subject")
	case "generic":
		return options.Get("template") == "json"
	}
	return false
}

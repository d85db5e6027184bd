// Package scheme knows which notification services exist, so that status can
// tell a URL that reaches nobody without linking the services themselves.
package scheme

import (
	"slices"
	"strings"
)

// Webhook is the service that posts to any address.
const Webhook = "generic"

// All lists the services. It is shoutrrr's list without "logger", which would
// succeed and reach nobody.
func All() []string {
	return strings.Fields(`bark discord generic googlechat gotify hangouts ifttt join lark matrix mattermost mqtt mqtts
		notifiarr ntfy opsgenie pagerduty pushbullet pushover rocketchat signal slack smtp teams telegram twilio wecom zulip`)
}

// Of returns the service that a URL names, which is the only part of it that is
// never a token. A plain web address is a webhook.
func Of(url string) (service string, known bool) {
	service, _, _ = strings.Cut(strings.ToLower(url), "://")
	if service == "http" || service == "https" {
		return Webhook, true
	}
	service, _, _ = strings.Cut(service, "+")
	if !slices.Contains(All(), service) {
		return "", false
	}
	return service, true
}

// Pages reports whether a URL is that of a service which opens incidents.
func Pages(url string) bool {
	name, _ := Of(url)
	return name == "pagerduty" || name == "opsgenie" || strings.Contains(url, ".pagerduty.com/integration/")
}

package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Most services use the default client or transport, and take no context. Without a
// limit, each try at a server that never answers would leak a connection.
func init() {
	http.DefaultClient.Timeout = 2 * time.Minute
	http.DefaultTransport = noRedirect{http.DefaultTransport}
}

// noRedirect fails a redirect that would be followed without the message, to some
// page that then answers 200. Only 307 and 308 repeat the request as it was.
type noRedirect struct{ http.RoundTripper }

func (t noRedirect) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil || response.StatusCode/100 != 3 {
		return response, err
	}
	status := response.StatusCode
	if (status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect) && response.Header.Get("Location") != "" {
		return response, nil
	}
	response.Body.Close()
	return nil, fmt.Errorf("HTTP %d, a redirect, which does not deliver; use the address that it leads to", status)
}

// A chat is a service whose webhook address users paste as it is, and which refuses plain text.
type chat struct {
	name    string
	address *regexp.Regexp // matches the host and path
	body    func(text string) any
}

func inText(text string) any { return map[string]string{"text": text} }

// slackText keeps Slack from reading text as a mention or a link.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Slack and Discord are also known by their paths, which relays and look-alikes keep.
var chats = []chat{
	{
		"slack", regexp.MustCompile(`^hooks\.slack(-gov)?\.com/|/services/T[0-9A-Z]+/B[0-9A-Z]+/\w+/?$|/api/(v\d+/)?webhooks/\d+/[\w-]+/slack$`),
		func(text string) any { return inText(slackText.Replace(text)) },
	},
	{
		"discord", regexp.MustCompile(`^(\w+\.)?discord(app)?\.com/api/|/api/(v\d+/)?webhooks/\d+/[\w-]+/?$`),
		func(text string) any {
			return map[string]any{"content": text, "allowed_mentions": map[string][]string{"parse": {}}}
		},
	},
	{"googlechat", regexp.MustCompile(`^chat\.googleapis\.com/`), inText},
	{"teams", regexp.MustCompile(`^[\w-]+\.webhook\.office\.com/`), inText},
}

// chatAt returns the chat that a plain web address belongs to, or nil.
func chatAt(u *url.URL) *chat {
	for i, c := range chats {
		if c.address.MatchString(strings.ToLower(u.Hostname()) + u.Path) {
			return &chats[i]
		}
	}
	return nil
}

// These services answer in ways that only their own code can judge, so a pasted address
// is rewritten in shoutrrr's notation.
var notations = []struct {
	address *regexp.Regexp
	url     string
}{
	{regexp.MustCompile(`^https://(events(?:\.eu)?\.pagerduty\.com)/integration/(\w+)/enqueue$`), "pagerduty://$1/$2"},
	{regexp.MustCompile(`^https://(open\.larksuite\.com|open\.feishu\.cn)/open-apis/bot/v2/hook/([\w-]+)$`), "lark://$1/$2"},
	{regexp.MustCompile(`^https://qyapi\.weixin\.qq\.com/cgi-bin/webhook/send\?key=([\w-]+)$`), "wecom://$1"},
}

func inNotation(target string) string {
	for _, n := range notations {
		if n.address.MatchString(target) {
			return n.address.ReplaceAllString(target, n.url)
		}
	}
	return target
}

// post sends value as JSON. Its error may hold the address.
func post(ctx context.Context, address string, header http.Header, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	said, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // the status is enough without it
	return fmt.Errorf("HTTP %s %s", response.Status, said)
}

package ping

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/redact"
)

const (
	timeout = 10 * time.Second
	maxBody = 9_999
)

// send makes one request. With an error, it says whether another might work.
func (p ping) send(ctx context.Context, client *http.Client, rawURL string) (again bool, err error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return false, errors.New("ping: not an http:// or https:// URL")
	}
	if p.fail {
		u = u.JoinPath("fail")
	}
	body := strings.ToValidUTF8(p.body[:min(len(p.body), maxBody)], "")
	if again, err = post(ctx, client, u.String(), body); err != nil {
		err = fmt.Errorf("ping %s: %w", u.Host, redact.Error(err, rawURL))
	}
	return again, err
}

func post(ctx context.Context, client *http.Client, target, body string) (again bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, strings.NewReader(body))
	if err != nil {
		return false, err
	}
	request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	request.Header.Set("User-Agent", "agent-watchdog")
	response, err := client.Do(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return true, fmt.Errorf("no answer in %v", timeout)
	}
	if err != nil {
		return true, errors.Unwrap(err) // without the URL that *url.Error adds
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 1024)) // the status has arrived, and is enough

	// Healthchecks answers 200 to some pings that it does not record.
	switch status := response.StatusCode; {
	case string(answer) == "OK (not found)":
		return false, errors.New("the server has no such check")
	case string(answer) == "OK (rate limited)", status == http.StatusTooManyRequests:
		return true, errors.New("rate limited")
	case status >= http.StatusMultipleChoices:
		return status >= http.StatusInternalServerError, fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
	}
	return false, nil
}

package config

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// The URLs and the token here are secrets. No error repeats any part of one,
// which is why those of net/url are dropped.

// Desktop is the entry of a notify list that stands for a desktop notification.
const Desktop = "desktop"

// parseNotify checks only the form of each URL. Whether its service exists is
// for the watchdog to say, which alone links the code for them.
func parseNotify(value any) ([]string, error) {
	const example = `write a list such as ["desktop", "ntfy://ntfy.sh/my-topic"], or [] for none`
	targets, ok := parseList(listOf(value))
	if !ok {
		return nil, newError("must be a list of text", example)
	}
	for i, target := range targets {
		targets[i] = strings.TrimSpace(target)
		if strings.EqualFold(targets[i], Desktop) {
			targets[i] = Desktop
		} else if _, ok := parseURL(targets[i]); !ok {
			return nil, newError(fmt.Sprintf("entry %d is neither %q nor a URL", i+1, Desktop), example)
		}
	}
	return targets, nil
}

func parsePing(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	u, ok := parseURL(text)
	if !ok || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(text, " ") {
		return "", newError("not an http or https URL", `write the check's whole address, starting with "https://"`)
	}
	return text, nil
}

func parseURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.Scheme != "" && strings.HasPrefix(text[len(u.Scheme):], "://")
}

func parseListen(value any) (string, error) {
	if port, ok := value.(int64); ok {
		value = strconv.FormatInt(port, 10) // for the error that adds a host
	}
	text, err := parseText(value)
	if err != nil || text == "" {
		return "", err
	}
	if isPort(text) {
		return "", newError("no host", fmt.Sprintf(`write "127.0.0.1:%s"`, text))
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil || !isPort(port) || strings.ContainsAny(host, "/@ ") {
		return "", newError("not a host and a port", `write an address such as "127.0.0.1:8080"`)
	}
	return text, nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

// parseToken accepts what can travel unchanged in an HTTP header.
func parseToken(text string) (string, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", newError("holds a space, or a character outside ASCII", "use letters, digits and punctuation")
	}
	return text, nil
}

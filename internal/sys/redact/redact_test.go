package redact

import (
	"errors"
	"strings"
	"testing"
)

func TestErrorKeepsTheCauseAndLosesTheSecret(t *testing.T) {
	for _, tc := range []struct{ url, text, want string }{
		{"ntfy://ntfy.sh/my-topic", `ntfy: Post "https://ntfy.sh/my-topic": refused`, `ntfy: Post "…": refused`},
		{"telegram://1234567:AbC-d_e@telegram", "no route /bot1234567:abc-D_e", "no route /…"},
		{"smtp://me:p%40ss@mail", "535 p@ss, or p%40ss, is wrong", "535 …, or …, is wrong"},
		{"ntfy://me:pw@server", "rejected Basic bWU6cHc=", "rejected Basic …="},
		{"generic://server?token=a%2Bb&bare", "bad token a+b and bare", "bad token … and …"},
		{"x://%zz:hunter2", "cannot parse hunter2", "cannot parse …"},
		{"x://y", "two\nlines\x1b[2J", "two lines [2J"},
		{"x://y", strings.Repeat("é", 999), strings.Repeat("é", maxText) + "…"},
	} {
		got := Error(errors.New(tc.text), tc.url)
		if got.Error() != tc.want || errors.Unwrap(got) != nil {
			t.Errorf("%s: got %q, want %q", tc.url, got, tc.want)
		}
	}
}

func TestPublicKeepsOurWordsAndDropsSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"no beat for 3 h; try `watchdog doctor`":              "no beat for 3 h; try `watchdog doctor`",
		"not sent: sh: exit status 3: your\norders":           "not sent: sh: exit status 3; `watchdog status` shows its output",
		"not sent: sh: timed out: orders":                     "not sent: sh: timed out; `watchdog status` shows its output",
		"failed (401 at https://api.example/v1?k=1); retried": "failed (401 at …); retried",
		"bad sk-ant-api03-abcdef, [wake key=3f9a1c2b7d40]":    "bad …, [wake …]",
		"no API_KEY=abc, or access_token=def":                 "no … or …",
	} {
		if got := Public(text); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestEveryFunctionMasksTheSameSecrets(t *testing.T) {
	for _, secret := range []string{
		"https://hooks.example/s3cret", `smtp://me:s3cret"s3cret@mail`, "https://hooks.example/(a)'s3cret", "ntfy://host#s3cret",
		"API_KEY=s3cret", "password=s3cret", "Bearer s3cret", "sk-ant-s3cret", "AIzaSy_s3cret", "https://api.example','Bearer s3cret",
	} {
		text := "before " + secret + " after"
		for _, got := range []string{Public(text), Output(text, ""), Error(errors.New(text), "x://y").Error()} {
			if strings.Contains(got, "s3cret") || !strings.HasPrefix(got, "before ") || !strings.HasSuffix(got, Mask+" after") {
				t.Errorf("%s gives %q", secret, got)
			}
		}
	}
}

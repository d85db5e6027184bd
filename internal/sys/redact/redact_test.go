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

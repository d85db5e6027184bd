package command

import (
	"strings"
	"testing"
)

func TestStandardErrorKeepsOnlyTheHostOfAURL(t *testing.T) {
	long := "https://hooks.example/" + strings.Repeat("s3cret", maxStderr)
	for said, want := range map[string]string{
		"403 from https://hooks.example/T0/s3cret, giving up": "403 from https://hooks.example/… giving up",
		`Post "http://me:s3cret@127.0.0.1:80?t=s3cret": EOF`:  `Post "http://127.0.0.1:80/…": EOF`,
		"cannot reach https://hooks.example at all":           "cannot reach https://hooks.example at all",
		long + " was refused":                                 "… was refused",
	} {
		err := Command{Argv: []string{"sh", "-c", `echo "$0" >&2; exit 1`, said}}.Run(t.Context())
		if err == nil || err.Error() != "sh: exit status 1: "+want {
			t.Errorf("got %v, want the output %q", err, want)
		}
	}
}

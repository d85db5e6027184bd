package redact

import (
	"strings"
	"testing"
)

func TestACommandKeepsItsShapeAndLosesItsSecrets(t *testing.T) {
	for line, want := range map[string]string{
		"guard --api-key hunter2 --strict":                     "guard --api-key … --strict",
		"guard --password='hunter2 too'":                       "guard …",
		"DB_PASS=hunter2 guard\n\tnotes":                       "DB_PASS=… guard notes",
		`curl -H "Authorization: Basic hunter2" -u me:hunter2`: `curl -H "Authorization: Basic …" -u …`,
		"curl https://me:hunter2@example.com/hunter2":          "curl https://example.com/…",
		"test ! -e broken || exit 2":                           "test ! -e broken || exit 2",
		strings.Repeat("é", 500):                               strings.Repeat("é", 120) + "…",
	} {
		if got := Command(line); got != want {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
}

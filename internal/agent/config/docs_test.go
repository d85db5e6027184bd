package config

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheReferencePageHasEveryKey(t *testing.T) {
	page, err := os.ReadFile("../../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range slices.Concat(new(builder).settings(), new(jobBuilder).settings(), new(Machine).settings()) {
		if !strings.Contains(string(page), "\n| `"+s.key+"` |") {
			t.Errorf("no row for %s", s.key)
		}
	}
}

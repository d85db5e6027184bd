package config

import (
	"strings"
	"testing"
)

func TestCheckName(t *testing.T) {
	for _, name := range []string{"brian", "B-2_x", "_", "7", strings.Repeat("a", 64)} {
		if err := CheckName(name); err != nil {
			t.Error(err)
		}
	}
	for name, example := range map[string]string{
		"":                      "my-agent",
		"..":                    "my-agent",
		"../a/b":                "a-b",
		"night shift":           "night-shift",
		"-v":                    "v",
		"助手":                    "my-agent",
		strings.Repeat("a", 65): "my-agent",
	} {
		wantError(t, CheckName(name), "the agent name ", `"`+example+`"`)
	}
}

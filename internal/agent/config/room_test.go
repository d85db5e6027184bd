package config

import (
	"reflect"
	"strings"
	"testing"
)

func TestOneRoomCommandNeedsNoListOfItsOwn(t *testing.T) {
	got := parse(t, claude+`room_commands = ["search", "--top"]`).Briefing.Commands
	if !reflect.DeepEqual(got, [][]string{{"search", "--top"}}) {
		t.Errorf("got %q", got)
	}
}

func TestBadRoomSettingsAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		`room_budget = 10`:                             "from 500",
		`room_timeout = "3s"`:                          "longer than 2s",
		`room_files = "NOTES.md"`:                      "must be a list",
		`room_files = [""]`:                            "empty path",
		`room_commands = [["a"], "b"]`:                 "no shell",
		`room_files = [{ path = "a", kep = "end" }]`:   "just a path, and keep",
		`room_pages = { remembr = "a.md" }`:            `no page "remembr"`,
		`room_pages = { now = "a.json" }`:              "cannot be JSON",
		`room_pages = { now = "a.md", todo = "a.md" }`: "two pages",
		`room_checks = ["clams"]`:                      "unknown value",
		`baton_at = 0.85`:                              "from 1 to 100",
	} {
		if _, err := ParseAgent("a.toml", claude+line, harnesses); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", line, err)
		}
	}
}

package launch

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestAFlagIsFoundInEitherFormAndNotByItsPrefix(t *testing.T) {
	args := Args{"-s", "--mode=plan", "--tools-file", "x", "--mode", "auto", "--mode"}
	if got := args.Among([][]string{{"--sandbox", "-s"}, {"--tools"}, {"--mode"}}); !slices.Equal(got, []string{"--sandbox", "--mode"}) {
		t.Errorf("the flags are %q", got)
	}
	if got := args.Values("--mode"); !slices.Equal(got, []string{"plan", "auto"}) {
		t.Errorf("the values are %q", got)
	}
}

func TestWithoutMatchesWholeKeys(t *testing.T) {
	env := Env{"CI=1", "CITY=Oslo", "APP_PATH=/a/b", "NOTE=CI"}
	if got := env.Without("CI", "APP_*"); !slices.Equal(got, Env{"CITY=Oslo", "NOTE=CI"}) || env[0] != "CI=1" {
		t.Errorf("got %q, from what is now %q", got, env)
	}
}

func TestPreferringAddsNoEmptyFolderToThePath(t *testing.T) {
	for path, want := range map[string]string{"": "/opt", "/a:/b": "/opt:/a:/b"} {
		if got := (Env{"PATH=" + path}).Preferring("/opt/tmux").Get("PATH"); got != want {
			t.Errorf("%q becomes %q, want %q", path, got, want)
		}
	}
}

func TestAProgramThatHasMovedIsLookedUpByName(t *testing.T) {
	t.Setenv("PATH", "/bin")
	if got, err := Program("/gone/sh", "sh"); got != "/bin/sh" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := Program("/gone/sh", "sh"); err == nil || !strings.Contains(err.Error(), "/gone/sh") {
		t.Errorf("a missing program gives %v", err)
	}
}

func TestParseGivesEachFlagTheWordsThatItsProgramWould(t *testing.T) {
	flags := []Flag{Switch("--quiet", "-q"), Single("--note"), List("--dirs")}
	args := Args{"-q", "prompt", "--dirs", "a", "b", "--other", "c", "--dirs=d", "e", "--note", "--quiet", "f", "--", "--dirs", "g"}
	want := map[string][]string{"--quiet": {""}, "--note": {"--quiet"}, "--dirs": {"a", "b", "d"}}
	if got := args.Parse(flags); !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q", got)
	}
}

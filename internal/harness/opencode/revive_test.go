package opencode

import (
	"slices"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

func TestARevivedProcessHasTheLimitsOfTheLastAndNotOurs(t *testing.T) {
	t.Setenv("OPENCODE_PERMISSION", `{"bash":"allow"}`)
	t.Setenv("OPENCODE_CONFIG_CONTENT", `{"permission":"allow"}`)
	site := newSite(t)
	last := report{Program: "/bin/sh", Env: map[string]string{"OPENCODE_PERMISSION": `{"bash":"deny"}`, "LD_PRELOAD": "x"}}
	cmd, err := resume(site, last.owner(id))
	must(t, err)
	env := slices.DeleteFunc(cmd.Env, func(v string) bool { return !strings.HasPrefix(v, "OPENCODE_") && v != "LD_PRELOAD=x" })
	if !slices.Equal(env, []string{`OPENCODE_PERMISSION={"bash":"deny"}`}) || !slices.Equal(cmd.Args, []string{"/bin/sh", "--session", id}) || cmd.Dir != site.Dir {
		t.Errorf("%q in %s, with %q", cmd.Args, cmd.Dir, env)
	}
}

func TestReviveRefusesWhatItCannotRestore(t *testing.T) {
	last := report{Program: "/bin/sh", Secrets: []string{"OPENCODE_CONFIG_CONTENT"}}
	if _, err := resume(newSite(t), last.owner(id)); !strings.Contains(fault.Hint(err), "resume it yourself") {
		t.Errorf("with settings in a variable: %v", err)
	}
	if _, err := resume(newSite(t), report{Program: "/bin/sh"}.owner("--auto")); err == nil {
		t.Error("a flag passed for an id")
	}
}

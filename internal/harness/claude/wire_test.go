package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/tick"
)

func (w *world) wire() (program string, notes []string) {
	w.Helper()
	program = filepath.Join(w.site.Home, "heartbeat")
	put(w, program, "")
	notes, err := Harness{}.Wire(w.site, program)
	must(w, err)
	return program, notes
}

func TestUnwireLeavesTheFolderAsWireFoundIt(t *testing.T) {
	w := newWorld(t)
	w.wire()
	if problems := (Harness{}).Check(w.site); len(problems) > 0 {
		t.Errorf("fresh wiring has %v", problems)
	}
	must(t, Harness{}.Unwire(w.site))
	if left, err := os.ReadDir(w.site.Dir); len(left) > 0 || err != nil {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestWireSaysWhichRunningConversationMustBeResumed(t *testing.T) {
	w := newWorld(t)
	w.start("asking")
	w.start("bypassing", "--dangerously-skip-permissions")
	if _, notes := w.wire(); len(notes) != 2 || !strings.Contains(notes[1], "bypassing") || !strings.Contains(notes[1], "--resume") {
		t.Errorf("notes %q", notes)
	}
}

func TestCheckNamesWhatIsBroken(t *testing.T) {
	replace := func(w *world, old, with string) {
		text, err := os.ReadFile(localSettings(w.site.Dir))
		must(t, err)
		put(t, localSettings(w.site.Dir), strings.Replace(string(text), old, with, 1))
	}
	disable := func(w *world, _ string) { put(t, filepath.Join(w.config, "settings.json"), `{"disableAllHooks":true}`) }
	for _, c := range []struct {
		damage func(w *world, program string)
		reason tick.Reason
		names  string
	}{
		{func(_ *world, program string) { must(t, os.Remove(program)) }, tick.NoProgram, "HOME/heartbeat"},
		{func(w *world, _ string) { replace(w, `"Stop"`, `"Other"`) }, hookfile.Missing, "for Stop;"},
		{func(w *world, _ string) { replace(w, "[", "") }, tick.Unreadable, "settings.local.json:"},
		{func(w *world, _ string) { replace(w, "{", "{ // mine") }, tick.Unreadable, "has a comment"},
		{disable, hookfile.Disabled, ".claude/settings.json"},
	} {
		w := newWorld(t)
		program, _ := w.wire()
		c.damage(w, program)
		if got := (Harness{}).Check(w.site); len(got) != 1 || got[0].Reason != c.reason || !strings.Contains(got[0].Detail, c.names) {
			t.Errorf("got %v, want %s", got, c.reason)
		}
	}

	w := newWorld(t)
	w.wire()
	disable(w, "")
	replace(w, "{", `{"disableAllHooks":false,`)
	if got := (Harness{}).Check(w.site); len(got) > 0 {
		t.Errorf("a setting that the folder overrides gives %v", got)
	}
}

package hookfile

import (
	"fmt"
	"reflect"
	"testing"
)

func TestACommandLineIsFoundAsItsWords(t *testing.T) {
	f := newFile(t)
	f.Shell = true
	argv := []string{awkward, "", "x;y", "#", "~", "new\nline", "--agent", f.Agent, "--home", f.Home}
	want := []Hook{{Event: "Stop", Argv: argv}}
	must(t, f.Add(want))
	found, err := f.Find()
	must(t, err)
	if !reflect.DeepEqual(found, want) {
		t.Errorf("found %+v", found)
	}
}

func TestAWiredCommandKeepsItsQuoting(t *testing.T) {
	f := newFile(t)
	f.Shell, f.Home = true, "/home/zoë@work/it's"
	hooks := f.hooks("/bin/sh")[:1]
	// The first release put every word with an unusual character in single quotes.
	const released = `/bin/sh hook --agent brian --home '/home/zoë@work/it'\''s'`
	put(t, f.Path, fmt.Sprintf(`{"model": "m", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": %q}]}]}}`, released))
	if problems := f.Check(hooks); len(problems) > 0 {
		t.Errorf("Check reports %v", problems)
	}

	must(t, f.Add(hooks))
	var file struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	_, err := Decode(f.Path, &file)
	must(t, err)
	if stop := file.Hooks["Stop"]; len(stop) != 1 || stop[0].Hooks[0].Command != released {
		t.Errorf("wiring again gives %q", stop)
	}

	must(t, f.Remove())
	if got := get(t, f.Path); got != `{"model": "m"}` {
		t.Errorf("removing leaves %s", got)
	}
}

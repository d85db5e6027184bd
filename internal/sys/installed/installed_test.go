package installed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// makeFiles makes programs, and links written as "link>target", in a new folder.
func makeFiles(t *testing.T, files string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for file := range strings.FieldsSeq(files) {
		name, target, isLink := strings.Cut(file, ">")
		path := filepath.Join(root, name)
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil && isLink {
			err = os.Symlink(filepath.Join(root, target), path)
		} else if err == nil {
			err = os.WriteFile(path, nil, 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestAProgramFindsItsPartner(t *testing.T) {
	const packaged = "usr/agent-heartbeat usr/agent-watchdog "
	for name, tc := range map[string]struct {
		files, called string
		want          pair
	}{
		"plain":                 {"bin/heartbeat bin/watchdog", "bin/heartbeat", pair{"bin", ""}},
		"beside strangers":      {packaged + "usr/heartbeat usr/watchdog", "usr/agent-watchdog", pair{"usr", "agent-"}},
		"both linked":           {packaged + "bin/heartbeat>usr/agent-heartbeat bin/watchdog>usr/agent-watchdog", "bin/watchdog", pair{"bin", ""}},
		"one linked":            {packaged + "bin/heartbeat>usr/agent-heartbeat", "bin/heartbeat", pair{"usr", "agent-"}},
		"alias among strangers": {packaged + "bin/heartbeat bin/watchdog bin/hb>usr/agent-heartbeat", "bin/hb", pair{"usr", "agent-"}},
		"alone":                 {"usr/agent-heartbeat usr/watchdog", "usr/agent-heartbeat", pair{"", "agent-"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := makeFiles(t, tc.files)
			if tc.want.dir != "" {
				tc.want.dir = filepath.Join(root, tc.want.dir)
			}
			if got := find(filepath.Join(root, tc.called)); got != tc.want {
				t.Errorf("got %+v, want %+v", got, tc.want)
			}
		})
	}
}

func TestOnlyCommandsAreRespelledAndOnlyOnce(t *testing.T) {
	const (
		text = "the watchdog is down [heartbeat brian]; try `watchdog restart`, `sudo watchdog install` or `heartbeat run`"
		want = "the watchdog is down [heartbeat brian]; try `agent-watchdog restart`, `sudo agent-watchdog install` or `agent-heartbeat run`"
	)
	for _, given := range []string{text, want} {
		if got := (pair{prefix: "agent-"}).spell(given, "`", "`sudo "); got != want {
			t.Errorf("got %s", got)
		}
	}
}

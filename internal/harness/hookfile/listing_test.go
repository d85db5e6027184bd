package hookfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func newListing(t *testing.T) Listing {
	t.Helper()
	f := newFile(t)
	return Listing{Path: f.Path, UndoFile: f.UndoFile, Key: "plugin", Value: awkward}
}

func TestAListingComesAndGoesWithoutATrace(t *testing.T) {
	for _, text := range []string{
		"", "{}", "{ }\n", `{"plugin": [ ]}`, `{"theme":"x"}`,
		"{\n\t// mine\n\t\"plugin\": [\"a\", [\"b\", {}],],\n}\n",
	} {
		l := newListing(t)
		put(t, l.Path, text)
		must(t, l.Add())
		once := get(t, l.Path)
		must(t, l.Add())
		if present, err := l.Present(); !present || get(t, l.Path) != once {
			t.Errorf("%q: present %v, error %v, text %s", text, present, err, get(t, l.Path))
		}
		must(t, l.Remove())
		if present, _ := l.Present(); present || get(t, l.Path) != text {
			t.Errorf("%q came back as %q", text, get(t, l.Path))
		}
	}
}

func TestAListingTakesItsOwnFileAndFolderAway(t *testing.T) {
	l := newListing(t)
	must(t, l.Add())
	must(t, l.Remove())
	if _, err := os.Stat(filepath.Dir(l.Path)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder: %v", err)
	}
}

func TestAListingRefusesAKeyThatIsNoList(t *testing.T) {
	l := newListing(t)
	put(t, l.Path, "{\n\"plugin\": 1}")
	if err := l.Add(); err == nil || !strings.Contains(err.Error(), `:2: "plugin" is not a list`) {
		t.Errorf("got %v", err)
	}
}

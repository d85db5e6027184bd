package hookfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

const awkward = `/opt/Zoë's "100%" $HOME & \co`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFile(t *testing.T) File {
	t.Helper()
	dir := t.TempDir()
	return File{
		Path:  filepath.Join(dir, ".app", "settings.json"),
		Agent: "brian", Home: awkward,
		UndoFile: filepath.Join(dir, "state", "brian.json"),
	}
}

func (f File) as(agent string) File {
	f.Agent, f.UndoFile = agent, filepath.Join(filepath.Dir(f.UndoFile), agent+".json")
	return f
}

func (f File) hooks(program string) []Hook {
	argv := []string{program, "hook", "--agent", f.Agent, "--home", f.Home}
	return []Hook{{Event: "Stop", Argv: argv}, {Event: "Tool", Matcher: "Cron", Argv: argv}}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func get(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// roundTrip adds twice and removes. If the file is refused, it must be untouched.
func roundTrip(t *testing.T, text string) error {
	t.Helper()
	f := newFile(t)
	put(t, f.Path, text)
	want := f.hooks(awkward + "/heartbeat")
	if err := f.Add(want); err != nil {
		if got := get(t, f.Path); got != text {
			t.Errorf("a refused file became %q", got)
		}
		return err
	}
	once := get(t, f.Path)
	found, err := f.Find()
	must(t, err)
	if len(found) == 2 && found[0].Event != want[0].Event {
		found[0], found[1] = found[1], found[0]
	}
	if !reflect.DeepEqual(found, want) {
		t.Errorf("found %+v in\n%s", found, once)
	}
	must(t, f.Add(want))
	if twice := get(t, f.Path); twice != once {
		t.Errorf("a second Add changed\n%s\ninto\n%s", once, twice)
	}
	must(t, f.Remove())
	if got := get(t, f.Path); got != text {
		t.Errorf("%q came back as %q, by way of\n%s", text, got, once)
	}
	return nil
}

func inUTF16(order unicode.Endianness, text string) string {
	saved, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return saved
}

func samples() []string {
	const theirs = "{\r\n\t\"z\": \"é\",\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [{\"hooks\": [{\"command\": \"say done\"}]}]\r\n\t}\r\n}"
	return []string{
		"", " \n", "{}", "{ }\n", "{\n}\n", "// mine\n{}\n", "{ // none yet\n}", "{/* none */}",
		"{} // the end", "{\"a\":1}\r\n//",
		`{"a":1}`, `{"a":1,}`, `{ "a": 1 }`, "{\"a\":1 // why\n}", "{\n    \"a\": 1, // why  \n}\n",
		`{"hooks":{}}`, `{"hooks":{"Stop":[ ]},"b":[]}`, `{"hooks":{"Stop":[1]},"hooks":{"Tool":[],"Tool":[null]}}`,
		theirs, "\ufeff" + theirs, strings.Replace(theirs, "é", "\xe9", 1),
		inUTF16(unicode.LittleEndian, theirs),
		inUTF16(unicode.BigEndian, theirs),
	}
}

func TestAddThenRemoveRestoresEveryByte(t *testing.T) {
	for _, text := range samples() {
		if err := roundTrip(t, text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzAFileIsRestoredOrRefused(f *testing.F) {
	for _, text := range samples() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := roundTrip(t, text); err != nil && fault.Hint(err) != fixFile {
			t.Errorf("%q: %v", text, err)
		}
	})
}

func TestEntriesFollowTheLayoutOfTheFile(t *testing.T) {
	f := newFile(t)
	f.Home, f.Shell = "/h", true
	put(t, f.Path, "{\r\n\t\"a\": 1 // why\r\n}\r\n")
	hook := f.hooks("/bin/hb")[1]
	hook.Options = Options{Timeout: 5}
	must(t, f.Add([]Hook{hook}))
	want := strings.ReplaceAll(`{
	"a": 1, // why
	"hooks": {
		"Tool": [
			{
				"matcher": "Cron",
				"hooks": [
					{
						"type": "command",
						"command": "/bin/hb hook --agent brian --home /h",
						"timeout": 5
					}
				]
			}
		]
	}
}
`, "\n", "\r\n")
	if got := get(t, f.Path); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestWhatAddCreatedIsRemovedAndNoMore(t *testing.T) {
	for name, prepare := range map[string]func(dir string){
		"no folder":    nil,
		"empty folder": func(dir string) { must(t, os.Mkdir(dir, 0o700)) },
		"used folder":  func(dir string) { put(t, filepath.Join(dir, "other"), "") },
	} {
		f := newFile(t)
		dir := filepath.Dir(f.Path)
		if prepare != nil {
			prepare(dir)
		}
		must(t, f.Add(f.hooks("/bin/hb")))
		must(t, f.Remove())
		must(t, f.Remove())
		for _, path := range []string{f.Path, f.UndoFile} {
			if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s: %s is left", name, path)
			}
		}
		if _, err := os.Stat(dir); (err == nil) != (prepare != nil) {
			t.Errorf("%s: the folder: %v", name, err)
		}
	}
}

func TestAgentsShareAFile(t *testing.T) {
	base := newFile(t)
	var files []File
	var wg sync.WaitGroup
	for i := range 6 {
		f := base.as(fmt.Sprint("agent", i))
		files = append(files, f)
		wg.Go(func() {
			if err := f.Add(f.hooks("/bin/hb")); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	elsewhere := files[0]
	elsewhere.Home = "/another/home"
	must(t, elsewhere.Remove())
	for _, f := range files {
		if found, err := f.Find(); err != nil || len(found) != 2 {
			t.Errorf("%s has %+v, %v", f.Agent, found, err)
		}
		must(t, f.Remove())
	}
	if _, err := os.Stat(base.Path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the last agent left %s", get(t, base.Path))
	}
}

func TestLaterEditsByTheUserSurvive(t *testing.T) {
	f := newFile(t)
	f.Home = "/h"
	const ours = `{"command":"/old/hb","args":["--agent","brian","--home","/h"]}`
	put(t, f.Path, `{"hooks":{"Stop":[{"hooks":[`+ours+`,{"command":"mine"}]}],"Old":[// note`+"\n"+`{"hooks":[`+ours+`]}]},"b":2}`)
	must(t, f.Add(f.hooks("/new/hb")))
	if got := get(t, f.Path); strings.Contains(got, "/old/hb") {
		t.Errorf("the old program is still named in %s", got)
	}
	must(t, f.Remove())
	if got, want := get(t, f.Path), `{"hooks":{"Stop":[{"hooks":[{"command":"mine"}]}],"Old":[// note`+"\n"+`]},"b":2}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestLinkAndModeAreKept(t *testing.T) {
	f := newFile(t)
	target := filepath.Join(t.TempDir(), "dotfile")
	put(t, target, `{"a":1}`)
	must(t, os.Chmod(target, 0o664))
	must(t, os.Mkdir(filepath.Dir(f.Path), 0o700))
	must(t, os.Symlink(target, f.Path))
	must(t, f.Add(f.hooks("/bin/hb")))
	info, err := os.Stat(target)
	must(t, err)
	if link, _ := os.Readlink(f.Path); link != target || info.Mode() != 0o664 || !strings.Contains(get(t, target), "/bin/hb") {
		t.Errorf("link %q, mode %v, text %s", link, info.Mode(), get(t, target))
	}
}

func TestABadFileIsNamedWithLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":       "settings.json:3: invalid character",
		"{\"a\": // the end":           "settings.json:1: ",
		"\n[]":                         "settings.json:2: the settings are not a JSON object",
		"{\n\"hooks\": []}":            `settings.json:2: "hooks" is not an object`,
		"{\"hooks\":\n{\"Stop\": 1}}":  `settings.json:2: the hooks for "Stop" are not a list`,
		"{\"hooks\":\n{\"Tool\": {}}}": `settings.json:2: the hooks for "Tool" are not a list`,
		"\xff\xfe{\x00}":               "not valid UTF-16",
		"{\x00}\x00":                   "no byte-order mark; save it as UTF-8",
	} {
		if err := roundTrip(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

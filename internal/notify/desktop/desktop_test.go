package desktop

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestTextIsNeverScriptOptionOrMarkup(t *testing.T) {
	note := Note{Title: "-e quit", Body: `" & <b>c:\new`, Urgent: true}
	for system, want := range map[string][]string{
		"darwin": {"end run", "--", note.Title, note.Body},
		"linux":  {"--urgency=critical", "--", note.Title, `" &amp; &lt;b&gt;c:\\new`},
	} {
		if argv := note.argv(system); !slices.Equal(argv[len(argv)-len(want):], want) {
			t.Errorf("%s: %q", system, argv)
		}
	}
}

func TestShowNeedsAProgramAndASession(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a session bus")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("XDG_RUNTIME_DIR", dir)
	t.Setenv(busVariable, "")
	for _, step := range []struct{ lacks, file, text string }{
		{"notify-send is not installed", "notify-send", "#!/bin/sh\necho \"$" + busVariable + " $4\" >\"$0.got\""},
		{"no desktop session", "bus", ""},
	} {
		if err := (Note{}).Show(t.Context()); err == nil || !strings.Contains(err.Error(), step.lacks) {
			t.Fatalf("Show = %v, want %q", err, step.lacks)
		}
		if err := os.WriteFile(filepath.Join(dir, step.file), []byte(step.text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	err := Note{Title: "hello"}.Show(t.Context())
	got, _ := os.ReadFile(filepath.Join(dir, "notify-send.got"))
	if want := "unix:path=" + dir + "/bus hello\n"; err != nil || string(got) != want {
		t.Errorf("Show = %v and the program got %q, want %q", err, got, want)
	}
}

package desktop

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestShowNeedsAProgramAndASession(t *testing.T) {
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

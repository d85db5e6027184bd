package service

import (
	"os/exec"
	"strings"
	"testing"
)

func TestHintsCanBePastedIntoAShell(t *testing.T) {
	for _, path := range []string{"/plain", "/a b/it's \"$HOME\" `x` é\\", "/two\nlines' $HOME \"\\\x1b[2J"} {
		word := shellWord(path)
		got, err := exec.Command("bash", "-c", "printf %s "+word).Output()
		if string(got) != path || strings.ContainsAny(word, "\n\x1b") {
			t.Errorf("%q is spelled %s, which reads as %q (%v)", path, word, got, err)
		}
	}
}

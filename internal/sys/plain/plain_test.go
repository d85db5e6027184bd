package plain

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellReadsBackTheSameWords(t *testing.T) {
	words := []string{
		`/opt/Zoë's "100%" $HOME & \co`, "", "a b", "x;y", "`id`", "*", "{a,b}", "'", "~", "~root",
		"#", "#a b", "a#b", "new\nline", "tab\t", "\r\x1b[2J", "voilà\u00a0", "\xff",
	}
	line := Shell(append([]string{"printf", "%s|"}, words...)...)
	out, err := exec.Command("sh", "-c", line).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(out) != want {
		t.Errorf("sh read %s as %q (%v)", line, out, err)
	}
}

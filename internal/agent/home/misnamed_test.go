package home

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

func TestAFileThatLooksLikeAnAgentsIsNamedWithItsFix(t *testing.T) {
	for file, fix := range map[string]string{
		"b.TOML":     "rename it to b.toml",
		"b.toml.txt": "rename it to b.toml",
		"b.tml":      "rename it to b.toml",
		"b.yaml":     "write it in TOML, as b.toml",
		"A.Toml":     "move what you need into a.toml",
		"A.toml":     "`heartbeat remove A`",
		"b.toml":     "", "a.toml~": "", "a.toml.bak": "", ".a.toml.swp": "", "README.md": "",
	} {
		d := Dir(t.TempDir())
		if err := d.Make(); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"a.toml", file} {
			if err := os.WriteFile(filepath.Join(d.Agents(), name), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if names, _ := d.Names(); file == "A.toml" || file == "A.Toml" {
			if entries, _ := os.ReadDir(d.Agents()); len(entries) == 1 && len(names) == 1 {
				continue // this disk ignores case
			}
		}
		switch found := d.Misnamed(); {
		case fix == "" && len(found) == 0:
		case fix == "" || len(found) != 1 || !strings.Contains(fault.Hint(found[0]), fix):
			t.Errorf("%q gives %v, want the fix %q", file, found, fix)
		}
	}
}

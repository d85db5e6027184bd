package all

import (
	"io/fs"
	"os"
	"path"
	"reflect"
	"strings"
	"testing"
)

// Tests may name a harness, as a user does in a settings file.
func TestOnlyItsOwnPackageNamesAHarness(t *testing.T) {
	homes := map[string]string{} // by the name of the program
	for _, h := range Harnesses() {
		if program := h.Traits().Program; program != "" {
			homes[program] = "internal/harness/" + path.Base(reflect.TypeOf(h).PkgPath()) + "/"
		}
	}
	module, seen := os.DirFS("../../.."), map[string]bool{}
	err := fs.WalkDir(module, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && strings.HasPrefix(entry.Name(), "."), file == "internal/harness/all":
			return fs.SkipDir
		case path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(module, file)
		for program, home := range homes {
			if !strings.Contains(strings.ToLower(string(source)), program) {
				continue
			}
			if seen[program] = true; !strings.HasPrefix(file, home) {
				t.Errorf("%s names %s", file, program)
			}
		}
		return err
	})
	if err != nil || len(seen) != len(homes) {
		t.Fatalf("found %v of %v in the module: %v", seen, homes, err)
	}
}

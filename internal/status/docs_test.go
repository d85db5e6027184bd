package status_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryReasonCodeIsInTheManual(t *testing.T) {
	project := os.DirFS("../..")
	manual, err := fs.ReadFile(project, "docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	declared, codes := regexp.MustCompile(`\w +(?:tick\.)?Reason += "([a-z-]+)"`), 0
	for _, top := range []string{"tick", "wake", "internal"} {
		err := fs.WalkDir(project, top, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := fs.ReadFile(project, path)
			for _, match := range declared.FindAllSubmatch(source, -1) {
				if codes++; !strings.Contains(string(manual), "`"+string(match[1])+"`") {
					t.Errorf("%s declares %q, and troubleshooting.md does not explain it", path, match[1])
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if codes == 0 {
		t.Fatal("no reason code was found")
	}
}

package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestARunEndsWithItsCounts(t *testing.T) {
	for name, c := range map[string]struct {
		args, strict string
		fails        bool
		want, hidden []string
	}{
		"a failure is shown and named": {
			args: "./testdata/mixed", fails: true,
			want:   []string{"got 1, want 2", "\n1 passed, 1 failed, 2 skipped\n", "testdata/mixed TestFails\n"},
			hidden: []string{"a passing test's log", "=== RUN"},
		},
		"skips are grouped by cause": {
			args:   "./testdata/mixed -run Lacks",
			want:   []string{"ok  \t", "\n0 passed, 0 failed, 2 skipped\n", " 2  needs no-such-tool\n", "make test-all\n"},
			hidden: []string{"a line after the cause", "Failed:"},
		},
		"a strict run fails instead": {
			args: "./testdata/mixed -run Lacks", strict: "1", fails: true,
			want: []string{"needs no-such-tool", "\n0 passed, 2 failed, 0 skipped\n"},
		},
		"a skip that would not obey STRICT fails": {
			args: "./testdata/bare", fails: true,
			want: []string{"not today", "only rig.Skip", "\n0 passed, 1 failed, 0 skipped\n"},
		},
		"verbose shows everything": {
			args:   "./testdata/mixed -v -run Passes",
			want:   []string{"a passing test's log", "--- PASS: TestPasses", "\n1 passed, 0 failed, 0 skipped\n"},
			hidden: []string{"make test-all"},
		},
		"a package that does not build": {
			args: "./testdata/broken", fails: true,
			want: []string{"undefined: undefinedName", "\n0 passed, 1 failed, 0 skipped\n"},
		},
		"a test that never reports": {
			args: "./testdata/crash", fails: true,
			want: []string{"its last words", "\n0 passed, 1 failed, 0 skipped\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HEARTBEAT_TEST_STRICT", c.strict)
			var out strings.Builder
			passed, err := run(&out, exec.Command("go", strings.Fields("test -json -count=1 "+c.args)...))
			if err != nil || passed == c.fails {
				t.Errorf("passed is %v, with the error %v", passed, err)
			}
			for _, part := range c.want {
				if !strings.Contains(out.String(), part) {
					t.Errorf("the output lacks %q:\n%s", part, &out)
				}
			}
			for _, part := range c.hidden {
				if strings.Contains(out.String(), part) {
					t.Errorf("the output has %q:\n%s", part, &out)
				}
			}
		})
	}
}

package proc

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestProcArgsAreSplitIntoProgramArgumentsAndEnvironment(t *testing.T) {
	for name, c := range map[string]struct {
		count     uint32
		text      string
		args, env []string
	}{
		"padding, and the kernel's own strings at the end": {
			2, "/opt/codex\x00\x00\x00\x00\x00\x00codex\x00resume\x00PWD=/Users/zoë\x00TERM=xterm\x00\x00\x00ptr_munge=\x00",
			[]string{"codex", "resume"},
			[]string{"PWD=/Users/zoë", "TERM=xterm"},
		},
		"an empty argument, and one like a variable": {
			3, "/opt/codex\x00codex\x00\x00a=b\x00HOME=/\x00", []string{"codex", "", "a=b"}, []string{"HOME=/"},
		},
		"no environment":               {1, "/opt/codex\x00\x00codex\x00", []string{"codex"}, nil},
		"fewer arguments than counted": {9, "/opt/codex\x00codex\x00res", []string{"codex", "res"}, nil},
	} {
		got, err := parseProcArgs(append(binary.NativeEndian.AppendUint32(nil, c.count), c.text...))
		if err != nil || got.program != "/opt/codex" || !slices.Equal(got.args, c.args) || !slices.Equal(got.env, c.env) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if _, err := parseProcArgs(nil); !errors.Is(err, ErrGone) {
		t.Errorf("an empty answer gives %v", err)
	}
}

func TestOnlyFilesWithADescriptorAreTakenFromLsof(t *testing.T) {
	const output = `p4021
fcwd
n/Users/ada/room
ftxt
n/opt/homebrew/bin/codex
f0
n/dev/ttys003
f3
ncount=0, state=0xa
f4
n->0x5f1c0e2a9b7d3c41
f5
n
f12
n/Users/zo\xc3\xab/my "codex"/tmp/.lock
f13
n/Volumes/a\\x41\tb
`
	want := []string{"/dev/ttys003", `/Users/zoë/my "codex"/tmp/.lock`, "/Volumes/a\\x41\tb"}
	if got := parseLsof(output); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFileIsListedForAsLongAsItIsOpen(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(dir, "Zoë's thread.lock"))
	if err != nil {
		t.Fatal(err)
	}
	for _, open := range []bool{true, false} {
		if paths, err := OpenFiles(os.Getpid()); err != nil || slices.Contains(paths, file.Name()) != open {
			t.Errorf("open is %v, and got %q, %v", open, paths, err)
		}
		file.Close()
	}
}

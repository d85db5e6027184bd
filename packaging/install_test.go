//go:build dist

package packaging

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

var dist = flag.String("dist", "", "the `folder` that make dist wrote")

func TestMain(m *testing.M) { rig.Main(m) }

// artifact returns the one file in the dist folder that matches pattern.
func artifact(t *testing.T, pattern string) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(*dist, pattern))
	if len(found) != 1 {
		t.Fatalf("%s matches %q, %v; run `make dist`", pattern, found, err)
	}
	return found[0]
}

// release returns the version in the name of the archive for this machine.
func release(t *testing.T) (version, archive string) {
	t.Helper()
	archive = artifact(t, "*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")
	return strings.Split(filepath.Base(archive), "_")[1], archive
}

// unpackingPlace leaves the version out. A unit needs escapes for its "~", and
// the test reads units with a shell.
func unpackingPlace(s *rig.Sandbox, file string) string {
	name, _, _ := strings.Cut(filepath.Base(file), ".")
	return s.Mkdir(name + filepath.Ext(file))
}

func unpackDeb(s *rig.Sandbox, file string) (root string) {
	root = unpackingPlace(s, file)
	s.Must(s.Tool("dpkg-deb"), "--extract", file, root)
	return root
}

func unpackRPM(s *rig.Sandbox, file string) (root string) {
	root = unpackingPlace(s, file)
	s.Must(s.Tool("bsdtar"), "-xf", file, "-C", root)
	return root
}

func TestFromTheArchive(t *testing.T) {
	version, archive := release(t)
	s := rig.New(t)
	prefix := s.Mkdir("local")
	s.Must("tar", "-xzf", archive, "-C", prefix, "--strip-components=1")
	installation{s, prefix, ""}.try(t, version)
}

func TestFromTheDeb(t *testing.T) {
	version, _ := release(t)
	s := rig.New(t)
	root := unpackDeb(s, artifact(t, "*_"+runtime.GOARCH+".deb"))
	installation{s, root + "/usr", "agent-"}.try(t, version)
}

func TestFromTheRPM(t *testing.T) {
	version, _ := release(t)
	s := rig.New(t)
	arch := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	root := unpackRPM(s, artifact(t, "*."+arch+".rpm"))
	installation{s, root + "/usr", "agent-"}.try(t, version)
}

// The clone has what is committed, and nothing else of this checkout.
func TestFromAClone(t *testing.T) {
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	s := rig.New(t)
	s.Tool("go")
	clone, prefix := s.Mkdir("clone"), s.Mkdir("my programs")
	s.Must(s.Tool("git"), "clone", "--quiet", "file://"+checkout, clone)

	// Not s.Must: a build may take longer than any wait should.
	build := s.Command(s.Tool("make"), "-C", clone, "install", "PREFIX="+prefix)
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		build.Env = append(build.Env, name+"="+strings.TrimSpace(string(value)))
	}
	if out, err := build.CombinedOutput(); err != nil || !strings.Contains(string(out), prefix+"/bin is not on your PATH") {
		t.Fatalf("make install, into a folder that is not on PATH: %v\n%s", err, out)
	}

	// Go names a build for its tag, or else for its commit.
	version := s.Must("git", "-C", clone, "describe", "--tags", "--always", "--abbrev=12")
	version = version[strings.LastIndexAny(version, "vg")+1:]
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	installation{s, prefix, ""}.try(t, strings.TrimSpace(version))
}

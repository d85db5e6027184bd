//go:build dist

package packaging

import (
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

var debian = flag.String("debian", "", "the `folder` with Debian's own watchdog and heartbeat packages")

var platforms = []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"}

// files lists all but the folders under root.
func files(t *testing.T, root string) (list []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			list = append(list, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// lookupName returns the name by which a file could clash. Programs, man pages,
// completions and units are looked up by name, in more than one folder.
func lookupName(file string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(path.Base(file), "_"), ".")
	for _, folder := range []string{"bin/", "/man/", "completions", "/zsh/", "/systemd/", "/init.d/"} {
		if strings.Contains(file, folder) {
			return name
		}
	}
	return file
}

func TestPackagesTakeNothingOfDebians(t *testing.T) {
	s := rig.New(t)
	deb := artifact(t, "*_amd64.deb")
	if name := s.Must(s.Tool("dpkg-deb"), "--field", deb, "Package"); name != "agent-heartbeat\n" {
		t.Errorf("the package is called %q", name)
	}
	ours := slices.Concat(files(t, unpackDeb(s, deb)), files(t, unpackRPM(s, artifact(t, "*.x86_64.rpm"))))

	taken := map[string]string{}
	for _, name := range []string{"heartbeat", "watchdog"} {
		found, _ := filepath.Glob(filepath.Join(*debian, name+"_*.deb"))
		for _, theirs := range found {
			for _, file := range files(t, unpackDeb(s, theirs)) {
				taken[lookupName(file)] = file
			}
		}
		if taken[name] == "" {
			t.Fatalf("no package in %q takes the name %s", *debian, name)
		}
	}
	for _, file := range ours {
		if theirs, ok := taken[lookupName(file)]; ok {
			t.Errorf("our %s clashes with Debian's %s", file, theirs)
		}
	}
}

func TestEachArchiveHasBothProgramsForItsPlatform(t *testing.T) {
	for _, platform := range platforms {
		archive := artifact(t, "*_"+platform+".tar.gz")
		s := rig.New(t)
		s.Must("tar", "-xzf", archive, "--strip-components=1")
		goos, goarch, _ := strings.Cut(platform, "_")
		for _, program := range []string{"heartbeat", "watchdog"} {
			info, err := buildinfo.ReadFile(filepath.Join(s.Work, "bin", program))
			if err != nil {
				t.Fatal(err)
			}
			for key, value := range map[string]string{"GOOS": goos, "GOARCH": goarch, "CGO_ENABLED": "0"} {
				if path.Base(info.Path) != program || !slices.Contains(info.Settings, debug.BuildSetting{Key: key, Value: value}) {
					t.Errorf("%s for %s is %s, built with %v", program, platform, info.Path, info.Settings)
				}
			}
		}
		if !s.Exists("share/doc/agent-heartbeat/LICENSE") {
			t.Errorf("the archive for %s has no licence", platform)
		}
	}
}

func TestTheFormulaNamesEachArchiveWithItsChecksum(t *testing.T) {
	s := rig.New(t)
	formula := s.Read(artifact(t, "homebrew/agent-heartbeat.rb"))
	for _, platform := range platforms {
		archive := artifact(t, "*_"+platform+".tar.gz")
		entry := fmt.Sprintf(`url ".*/%s"\s+sha256 "%x"`, regexp.QuoteMeta(filepath.Base(archive)), sha256.Sum256([]byte(s.Read(archive))))
		if !regexp.MustCompile(entry).MatchString(formula) {
			t.Errorf("no %s in:\n%s", entry, formula)
		}
	}
}

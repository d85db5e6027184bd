// Package gitexclude keeps a file of ours out of the user's commits. It edits the
// repository's info/exclude, which belongs to one machine as the file does.
//
// It cannot hide a file that git tracks already.
package gitexclude

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

const (
	// madeByUs ends a list that did not exist, so that the last rule to leave takes it along.
	madeByUs = "# This file was made by heartbeat.\n"
	maxList  = 16 << 20
)

// A Rule excludes one file for one agent. Each agent has its own, so that the file stays
// excluded for as long as any of them needs that.
type Rule struct {
	Dir, File   string // File is relative to Dir
	Agent, Home string
}

// Add writes the rule, and returns the list that holds it. That is "" outside a repository.
func (r Rule) Add() (list string, err error) {
	repo, found := r.repository()
	if !found {
		return "", nil
	}
	if _, err := repo.git("ls-files", "--error-unmatch", "--", repo.file); err == nil {
		return "", fault.New("git tracks %s", repo.file).Try("run `git rm --cached` on it, or leave it out of your commits")
	}
	// The rule comes first, so that any of the user's own overrides it.
	return repo.list, repo.edit(func(text string, exists bool) string {
		if !exists {
			text = madeByUs
		}
		if strings.Contains(text, r.lines(repo)) {
			return text
		}
		return r.lines(repo) + text
	})
}

// Remove undoes [Rule.Add].
func (r Rule) Remove() error {
	repo, found := r.repository()
	if !found {
		return nil
	}
	return repo.edit(func(text string, _ bool) string { return strings.Replace(text, r.lines(repo), "", 1) })
}

func (r Rule) lines(repo repository) string {
	// A pattern has no way to spell a line break but as any character.
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?")
	return fmt.Sprintf("# For the heartbeat of %s in %q.\n/%s\n", r.Agent, r.Home, literal.Replace(repo.file))
}

// A repository is a checkout that holds a rule's file.
type repository struct {
	top  string
	file string // from top
	list string // its info/exclude, which all its worktrees share
}

// repository runs git only where there is a checkout, because a Mac without git offers to install it.
func (r Rule) repository() (repo repository, found bool) {
	resolved, _ := filepath.EvalSymlinks(r.Dir) // a folder that has gone may have left its repository behind
	repo = repository{top: cmp.Or(resolved, r.Dir), file: r.File}
	for !files.Exists(filepath.Join(repo.top, ".git")) {
		if repo.top == filepath.Dir(repo.top) {
			return repo, false
		}
		repo.top, repo.file = filepath.Dir(repo.top), filepath.Join(filepath.Base(repo.top), repo.file)
	}
	list, err := repo.git("rev-parse", "--git-path", "info/exclude")
	if repo.list = list; !filepath.IsAbs(list) {
		repo.list = filepath.Join(repo.top, list)
	}
	return repo, err == nil // if git does not work here, nothing gets committed
}

func (repo repository) git(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"--literal-pathspecs"}, args...)...)
	cmd.Dir = repo.top
	output, err := cmd.Output()
	return strings.TrimSuffix(string(output), "\n"), err
}

// edit changes the list while no other agent's rule can.
func (repo repository) edit(change func(text string, exists bool) string) error {
	info := filepath.Dir(repo.list)
	lock := flock.New(filepath.Dir(info), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	old, err := textfile.Bytes(repo.list, maxList)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch text := change(string(old), err == nil); text {
	case string(old):
		return nil
	case madeByUs:
		defer syscall.Rmdir(info) //nolint:errcheck // it fails, as it should, if anything else is inside
		return os.Remove(repo.list)
	default:
		if err := files.MakeDir(info, 0o755); err != nil {
			return err
		}
		return textfile.Replace(repo.list, text)
	}
}

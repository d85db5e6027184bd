package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/platform"
)

// WorkingDir returns the working folder of a process, or "". On macOS it reads
// the PWD variable, since asking the kernel needs cgo.
func WorkingDir(pid int) string {
	if !platform.Mac {
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)) // the process has ended, or is not ours
		return dir
	}
	env, _ := Environ(pid)
	for _, variable := range env {
		if dir, ok := strings.CutPrefix(variable, "PWD="); ok {
			return dir
		}
	}
	return ""
}

// OpenFiles returns the real paths of the files for which a process has a descriptor.
func OpenFiles(pid int) (paths []string, err error) {
	if platform.Mac {
		return lsof(pid)
	}
	dir := fmt.Sprintf("/proc/%d/fd", pid)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path, _ := os.Readlink(filepath.Join(dir, entry.Name())); filepath.IsAbs(path) { // it may have been closed
			paths = append(paths, path)
		}
	}
	return paths, err
}

// lsofLimit ends an lsof that waits for a disk which has gone.
const lsofLimit = 5 * time.Second

func lsof(pid int) ([]string, error) {
	program, err := exec.LookPath("lsof")
	if err != nil {
		program = "/usr/sbin/lsof" // where macOS has it, which not every PATH names
	}
	ctx, cancel := context.WithTimeout(context.Background(), lsofLimit)
	defer cancel()
	// -n and -P spare it from looking up the names of hosts and ports.
	cmd := exec.CommandContext(ctx, program, "-n", "-P", "-w", "-Ffn", "-p", strconv.Itoa(pid))
	cmd.Env, cmd.WaitDelay = []string{"LC_ALL=C"}, time.Second
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("lsof -p %d: %w", pid, err)
	}
	return parseLsof(string(output)), nil
}

// parseLsof reads the output of `lsof -Ffn`. Each line is a letter and a value: f for a
// descriptor, or a word such as "cwd" in its place, and then n for the name.
func parseLsof(output string) (paths []string) {
	escape := regexp.MustCompile(`\\(x[0-9a-f]{2}|[\\bfnrt])`)
	isDescriptor := false
	for line := range strings.SplitSeq(output, "\n") {
		if fd, ok := strings.CutPrefix(line, "f"); ok {
			_, err := strconv.Atoi(fd)
			isDescriptor = err == nil
		} else if isDescriptor && strings.HasPrefix(line, "n/") {
			paths = append(paths, escape.ReplaceAllStringFunc(line[1:], unescape))
		}
	}
	return paths
}

// unescape returns the byte that lsof wrote as an escape, in the form that Go shares with C.
func unescape(escape string) string {
	text, _ := strconv.Unquote(`"` + escape + `"`) // each that parseLsof finds is valid
	return text
}

package rig

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The test binary runs three times: outside, as the init of the new
// namespaces, and as init's child, which runs the tests.
const (
	stageVar   = "HEARTBEAT_TEST_STAGE"
	scratchVar = "HEARTBEAT_TEST_SCRATCH"
	// On this descriptor init says why it could not set up, or nothing.
	setupErrorFD = 3
)

// isolate returns nil inside the namespaces, or the reason why there are none.
// In the two outer processes it exits with the status of the tests.
func isolate() error {
	stage := runOutside
	switch os.Getenv(stageVar) {
	case "tests":
		return nil
	case "init":
		stage = runInit
	}
	status, err := stage()
	if err == nil {
		os.Exit(status)
	}
	return err
}

func runOutside() (int, error) {
	scratch, err := os.MkdirTemp("", "rig-tmp")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	errorsIn, errorsOut, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer errorsIn.Close()

	cmd := reexec("init")
	cmd.Env = append(cmd.Env, scratchVar+"="+scratch)
	cmd.ExtraFiles = []*os.File{errorsOut}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID,
		Pdeathsig:  unix.SIGKILL,
	}
	if attr := cmd.SysProcAttr; os.Geteuid() != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}

	// Pdeathsig follows the thread that forked, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = cmd.Start()
	errorsOut.Close()
	if err != nil {
		return 0, fmt.Errorf("cannot create namespaces: %w", err)
	}
	defer forwardSignals(cmd.Process)()
	setupError, _ := io.ReadAll(errorsIn)
	_ = cmd.Wait() // the outcome is in ProcessState
	if len(setupError) > 0 {
		return 0, fmt.Errorf("cannot set up namespaces: %s", setupError)
	}
	return cmd.ProcessState.ExitCode(), nil
}

// runInit reaps orphans until the tests end. When it exits, the kernel kills
// whatever is left in the namespace.
func runInit() (int, error) {
	unix.CloseOnExec(setupErrorFD)
	errorsOut := os.NewFile(setupErrorFD, "setup errors")
	tests := reexec("tests")
	err := errors.Join(mountPrivately(os.Getenv(scratchVar)), raiseLoopback())
	if err == nil {
		err = tests.Start()
	}
	if err != nil {
		fmt.Fprint(errorsOut, err)
		return 1, nil
	}
	errorsOut.Close()
	defer forwardSignals(tests.Process)()
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if pid == tests.Process.Pid || errors.Is(err, unix.ECHILD) {
			return status.ExitStatus(), nil
		}
	}
}

// reexec returns a command that runs this test binary at another stage.
func reexec(stage string) *exec.Cmd {
	cmd := exec.Command(self(), os.Args[1:]...)
	cmd.Env = append(os.Environ(), stageVar+"="+stage)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}

func self() string {
	if path, err := os.Executable(); err == nil {
		return path
	}
	return os.Args[0]
}

func forwardSignals(to *os.Process) (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)
	go func() {
		for s := range signals {
			_ = to.Signal(s) // it may have just ended
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// mountPrivately mounts scratch over /tmp, where agent programs look for their
// daemons whatever TMPDIR says, and mounts the /proc of the new pid namespace.
func mountPrivately(scratch string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	for name := range neededInTmp() {
		from, to := filepath.Join("/tmp", name), filepath.Join(scratch, name)
		if err := bindMount(from, to); err != nil {
			return fmt.Errorf("keep %s: %w", from, err)
		}
	}
	if err := unix.Mount(scratch, "/tmp", "", unix.MS_REC|unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("mount /tmp: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	return nil
}

// neededInTmp names the entries of /tmp that this run cannot do without: the
// checkout, the test binary, the toolchain and the programs may all be there.
func neededInTmp() map[string]bool {
	dir, _ := os.Getwd()
	mentions := append([]string{dir, self()}, os.Args...)
	relevant := regexp.MustCompile(`^(GO\w+|HOME|PATH|TMPDIR|XDG_CACHE_HOME|` + agentsVar + `|` + binVar + `)=`)
	for _, setting := range os.Environ() {
		if relevant.MatchString(setting) {
			mentions = append(mentions, setting)
		}
	}
	names := map[string]bool{}
	entry := regexp.MustCompile(`(?m)(?:^|[=:])/tmp/([^/:\n]+)`)
	for _, match := range entry.FindAllStringSubmatch(strings.Join(mentions, "\n"), -1) {
		names[match[1]] = true
	}
	return names
}

// bindMount makes a file or folder appear at a second path, if it exists.
func bindMount(from, to string) error {
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
	case info.IsDir():
		err = os.Mkdir(to, 0o700)
	default:
		err = os.WriteFile(to, nil, 0o600)
	}
	if err != nil {
		return err
	}
	return unix.Mount(from, to, "", unix.MS_REC|unix.MS_BIND, "")
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("raise loopback: %w", err)
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return os.NewSyscallError("raise loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

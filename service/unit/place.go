package unit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// A Place is a folder from which a manager loads services.
type Place struct {
	Manager Manager
	System  bool // the machine's services, and not the current user's
	Dir     string
}

// SystemPlace is where m looks for the machine's services.
func SystemPlace(m Manager) Place {
	if m == Launchd {
		return Place{m, true, "/Library/LaunchDaemons"}
	}
	return Place{m, true, "/etc/systemd/system"}
}

// UserPlace is where m looks for the services of the user in $HOME.
func UserPlace(m Manager) (Place, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Place{}, fmt.Errorf("finding the user's services: %w", err)
	}
	if m == Launchd {
		return Place{m, false, filepath.Join(home, "Library", "LaunchAgents")}, nil
	}
	return Place{m, false, filepath.Join(home, ".config", "systemd", "user")}, nil
}

// Path is the file in p that describes d.
func (p Place) Path(d Daemon) string { return filepath.Join(p.Dir, p.Manager.FileName(d)) }

// A File is an installed unit.
type File struct {
	Place   Place
	Daemon  Daemon
	Program string
	Home    string
}

// Installed reads the user's units and then the machine's, for the manager that
// is usual on this operating system. See [Place.Files] for errors.
func Installed() ([]File, error) {
	m := Systemd
	if runtime.GOOS == "darwin" {
		m = Launchd
	}
	system, systemErr := SystemPlace(m).Files()
	place, err := UserPlace(m)
	if err != nil {
		return system, systemErr // with no home folder there are no user services
	}
	user, userErr := place.Files()
	return append(user, system...), errors.Join(userErr, systemErr)
}

// Files reads the units in p. A missing one is left out. So is one that cannot
// be read, which is also named in the error; the others are still returned.
func (p Place) Files() ([]File, error) {
	var files []File
	var errs []error
	for _, d := range Daemons() {
		f, err := p.read(d)
		if err == nil {
			files = append(files, f)
		} else if !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, &BrokenError{p, d, err})
		}
	}
	return files, errors.Join(errs...)
}

func (p Place) read(d Daemon) (File, error) {
	text, err := os.ReadFile(p.Path(d))
	if err != nil {
		return File{}, err
	}
	command := systemdCommand
	if p.Manager == Launchd {
		command = launchdCommand
	}
	argv := command(string(text))
	if len(argv) < 4 || argv[1] != "run" || argv[2] != "--home" {
		return File{}, errors.New("its command is not one that install writes")
	}
	return File{Place: p, Daemon: d, Program: argv[0], Home: argv[3]}, nil
}

// Check returns a *BrokenError if the program that f names can no longer be run.
func (f File) Check() error {
	_, err := exec.LookPath(f.Program)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("its program %q is gone", f.Program)
	default:
		err = fmt.Errorf("its program %q is not executable", f.Program)
	}
	return &BrokenError{f.Place, f.Daemon, err}
}

// A BrokenError describes an installed unit that cannot be relied on to start
// its daemon.
type BrokenError struct {
	Place  Place
	Daemon Daemon
	Err    error
}

func (e *BrokenError) Error() string {
	return fmt.Sprintf("service %s (%q): %v", e.Daemon.Service(), e.Place.Path(e.Daemon), e.Err)
}

func (e *BrokenError) Unwrap() error { return e.Err }

// Hint names the fix.
func (e *BrokenError) Hint() string {
	if e.Place.System {
		return "run `sudo watchdog install --system --user USER` again"
	}
	return "run `watchdog install` again"
}

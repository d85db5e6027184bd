package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	kardianos "github.com/kardianos/service"

	"github.com/heartbeat/heartbeat/service/unit"
)

const systemdPlatform = "linux-systemd"

type systemd struct{ place unit.Place }

// library calls action on the service that kardianos/service makes of c. Only
// Install needs more of c than the name.
func (s systemd) library(c unit.SystemdConfig, action func(kardianos.Service) error) error {
	s.findUserManager()
	for _, system := range kardianos.AvailableSystems() {
		if system.String() != systemdPlatform {
			continue
		}
		svc, err := system.New(nil, &kardianos.Config{
			Name:        c.Name,
			Description: c.Description,
			Executable:  c.Executable,
			Arguments:   c.Arguments,
			UserName:    c.UserName,
			EnvVars:     c.EnvVars,
			Option:      kardianos.KeyValue{"SystemdScript": unit.SystemdTemplate, "UserService": !s.place.System},
		})
		if err != nil {
			return err
		}
		return action(svc)
	}
	return errors.New("systemd is not available on this operating system")
}

// findUserManager makes up for su and sudo, which leave out the variable that
// systemctl needs. The library's commands see only our own environment.
func (s systemd) findUserManager() {
	if !s.place.System && os.Getenv("XDG_RUNTIME_DIR") == "" {
		_ = os.Setenv("XDG_RUNTIME_DIR", "/run/user/"+uid()) // fails only for a malformed name
	}
}

func (s systemd) systemctl(ctx context.Context, args ...string) (string, error) {
	s.findUserManager()
	if !s.place.System {
		args = append(args, "--user")
	}
	return run(ctx, "systemctl", args...)
}

func (s systemd) reach(ctx context.Context) error {
	ask := func() error {
		_, err := s.systemctl(ctx, "show", "--property=Version")
		return err
	}
	err := ask()
	if err != nil && s.lingers(ctx) {
		err = retry(ctx, ask) // lingering starts the user's manager, but not at once
	}
	if err == nil || s.place.System {
		return err
	}
	return problem("log in as this user directly, or use `sudo watchdog install --system --user $USER`",
		"cannot reach this user's systemd: %w", err)
}

func (s systemd) lingers(ctx context.Context) bool {
	if s.place.System {
		return false
	}
	out, err := run(ctx, "loginctl", "show-user", uid(), "--property=Linger", "--value")
	return err == nil && strings.TrimSpace(out) == "yes"
}

func (s systemd) outliveLogin(ctx context.Context) *Problem {
	if s.place.System || s.lingers(ctx) {
		return nil
	}
	if _, err := run(ctx, "loginctl", "enable-linger", uid(), "--no-ask-password"); err != nil {
		return problem("run `sudo loginctl enable-linger $USER`",
			"the services will run only while you are logged in: %w", err)
	}
	return nil
}

// afterUninstall says that lingering stays on. Turning it off ends everything
// under the user's manager at the next logout, which may include a conversation.
func (s systemd) afterUninstall(ctx context.Context) *Problem {
	if !s.lingers(ctx) {
		return nil
	}
	return problem("if nothing else of yours must outlive a login, run `loginctl disable-linger`",
		"lingering is still on for your account")
}

func (s systemd) install(u unit.Unit) error {
	config, err := u.SystemdConfig()
	if err != nil {
		return err
	}
	path := s.place.Path(u.Daemon)
	if err := removeFile(path); err != nil { // the library does not overwrite
		return err
	}
	if err := s.library(config, kardianos.Service.Install); err != nil {
		return fmt.Errorf("writing and enabling %q: %w", path, err)
	}
	return nil
}

func (s systemd) restore(ctx context.Context, d unit.Daemon, text string) error {
	if err := writeFile(s.place.Path(d), text); err != nil {
		return err
	}
	// enable also makes systemd read the file again.
	_, err := s.systemctl(ctx, "enable", unit.Systemd.FileName(d))
	return err
}

func (s systemd) remove(ctx context.Context, d unit.Daemon) error {
	name := unit.Systemd.FileName(d)
	_, _ = s.systemctl(ctx, "reset-failed", name) // a failed unit would stay listed; any other is refused
	if s.library(unit.SystemdConfig{Name: d.Service()}, kardianos.Service.Uninstall) == nil {
		return nil
	}
	// The library gives up, files and all, unless systemd can disable the unit.
	err := errors.Join(
		removeFile(s.place.Path(d)),
		removeFile(filepath.Join(s.place.Dir, "default.target.wants", name)),
		removeFile(filepath.Join(s.place.Dir, "multi-user.target.wants", name)),
	)
	_, _ = s.systemctl(ctx, "daemon-reload") // a manager that is not running has nothing to forget
	return err
}

func (s systemd) start(_ context.Context, d unit.Daemon) error {
	return s.library(unit.SystemdConfig{Name: d.Service()}, kardianos.Service.Start)
}

func (s systemd) stop(ctx context.Context, d unit.Daemon) error {
	if status, err := s.status(ctx, d); err != nil || status.State == Stopped {
		return err
	}
	return s.library(unit.SystemdConfig{Name: d.Service()}, kardianos.Service.Stop)
}

// status does not ask the library, which calls a unit that can never start "running".
func (s systemd) status(ctx context.Context, d unit.Daemon) (Status, error) {
	out, err := s.systemctl(ctx, "show", unit.Systemd.FileName(d),
		"--property=ActiveState,SubState,MainPID,Result,ExecMainStatus")
	if err != nil {
		return Status{}, err
	}
	f := fields(out)
	status := Status{State: Restarting, Detail: fmt.Sprintf("%s (%s)", f["ActiveState"], f["SubState"])}
	status.PID, _ = strconv.Atoi(f["MainPID"])
	switch f["ActiveState"] {
	case "active", "reloading":
		status.State = Running
	case "inactive", "failed":
		status.State = Stopped
	}
	if f["Result"] != "success" {
		status.Detail += fmt.Sprintf(", last ended by %s %s", f["Result"], f["ExecMainStatus"])
	}
	return status, nil
}

func (s systemd) logs(f unit.File) string {
	if s.place.System {
		return "journalctl --unit " + f.Daemon.Service()
	}
	return "journalctl --user-unit " + f.Daemon.Service()
}

func uid() string { return strconv.Itoa(os.Getuid()) }

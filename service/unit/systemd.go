package unit

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

// SystemdTemplate is a daemon's systemd unit, in the template language of
// github.com/kardianos/service. A [SystemdConfig] fills it in.
const SystemdTemplate = `# Written by "watchdog install", which replaces it. Use "systemctl edit" for changes.
[Unit]
Description={{Description}}
StartLimitIntervalSec=0
{{- if UserName}}
After=remote-fs.target nss-user-lookup.target
{{- end}}

[Service]
ExecStart={{Path | cmd}}{{range Arguments}} {{. | cmd}}{{end}}
SyslogIdentifier={{Name}}
{{- if UserName}}
User={{UserName}}
{{- end}}
{{- range EnvVars}}
{{.}}
{{- end}}

# The daemon's own loop reports that it is ready, and then that it is not frozen.
Type=notify
WatchdogSec=30
TimeoutStopSec=20

# A killed daemon is back in a second. One that fails by itself would probably
# fail again, so it waits ten.
Restart=always
RestartSec=1
ExecStopPost=-/bin/sh -c 'test "$$SERVICE_RESULT" != exit-code || sleep 9'

# An agent that the daemon revived keeps running when the daemon stops.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy={{if UserName}}multi-user.target{{else}}default.target{{end}}
`

// A SystemdConfig holds the values for [SystemdTemplate], under the names that
// they have in the Config of github.com/kardianos/service. That library escapes
// only the quotes in a command, so these values have every other escape already.
type SystemdConfig struct {
	Name        string
	Description string
	Executable  string
	Arguments   []string
	UserName    string
	EnvVars     map[string]string
}

// SystemdConfig returns the values that make systemd run u.
func (u Unit) SystemdConfig() (SystemdConfig, error) {
	if err := u.validate(); err != nil {
		return SystemdConfig{}, err
	}
	// systemd takes any text as an argument, but refuses quotes and the like in a
	// program's path. And the library cleans that path, which can change its meaning.
	argv := u.command()
	if !madeOf(u.Program, "/._-+@ ") || filepath.Clean(u.Program) != u.Program {
		argv = append(execShell(), argv...)
	}
	c := SystemdConfig{
		Name:        u.Daemon.Service(),
		Description: "Agent " + string(u.Daemon),
		Executable:  argv[0],
		UserName:    u.User,
		EnvVars:     make(map[string]string),
	}
	for _, arg := range argv[1:] {
		c.Arguments = append(c.Arguments, escape(arg, "$", "$$"))
	}
	for name, value := range u.Env {
		// The library does not quote a variable, so its value must be one word.
		c.EnvVars[name] = escape(value, " ", `\x20`, `"`, `\"`, "'", `\'`)
	}
	return c, nil
}

// execShell runs its arguments as they are, in the same process.
func execShell() []string { return []string{"/bin/sh", "-c", `exec "$0" "$@"`} }

// escape keeps systemd from reading an escape, a specifier or a line break in s,
// and also replaces the given pairs of old and new text.
func escape(s string, pairs ...string) string {
	return strings.NewReplacer(append(pairs, `\`, `\\`, "\n", `\n`, "\t", `\t`, "%", "%%")...).Replace(s)
}

// systemd returns the text that the library installs. The library can render
// only while it installs, but text/template reads the same template if each of
// the library's keys is a function.
func (u Unit) systemd() (string, error) {
	c, err := u.SystemdConfig()
	if err != nil {
		return "", err
	}
	var env []string
	for _, name := range slices.Sorted(maps.Keys(c.EnvVars)) {
		env = append(env, "Environment="+name+"="+c.EnvVars[name])
	}
	t := template.Must(template.New(c.Name).Funcs(template.FuncMap{
		"Name":        func() string { return c.Name },
		"Description": func() string { return c.Description },
		"Path":        func() string { return c.Executable },
		"Arguments":   func() []string { return c.Arguments },
		"UserName":    func() string { return c.UserName },
		"EnvVars":     func() []string { return env },
		"cmd":         func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `\"`) + `"` },
	}).Parse(SystemdTemplate))
	var text strings.Builder
	err = t.Execute(&text, nil)
	return text.String(), err
}

// systemdCommand returns the command in a unit that [Unit.Render] wrote, or nil
// for an ExecStart line of any other shape.
func systemdCommand(text string) []string {
	_, rest, _ := strings.Cut(text, "\nExecStart=")
	rest, _, _ = strings.Cut(rest, "\n")

	var argv []string
	single := strings.NewReplacer("%%", "%", "$$", "$")
	for rest != "" {
		word, err := strconv.QuotedPrefix(rest)
		if err != nil {
			return nil
		}
		arg, _ := strconv.Unquote(word) // QuotedPrefix has checked it
		argv = append(argv, single.Replace(arg))
		rest = strings.TrimSpace(rest[len(word):])
	}
	if shell := execShell(); len(argv) > len(shell) && slices.Equal(argv[:len(shell)], shell) {
		return argv[len(shell):]
	}
	return argv
}

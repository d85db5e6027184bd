package unit

import (
	"slices"
	"strconv"
	"strings"
)

// supervision is the part of a unit that is the same everywhere. Its comments
// are for the person who opens the installed file.
const supervision = `
# The daemon's own loop reports that it is ready, and then that it is not frozen.
Type=notify
WatchdogSec=30
TimeoutStopSec=20

# A killed daemon is back in a second. One that fails by itself would probably
# fail again, so it waits ten.
Restart=always
RestartSec=1
ExecStopPost=-/bin/sh -c 'test "$$SERVICE_RESULT" != exit-code || sleep 9'

# An agent that was revived from here has a life of its own.
KillMode=process
OOMPolicy=continue
`

func (u Unit) systemd() string {
	var b strings.Builder
	line := func(s string) { b.WriteString(s + "\n") }

	line(`# Written by "watchdog install", which replaces it. Use "systemctl edit" for changes.`)
	line("[Unit]")
	line("Description=Agent " + string(u.Daemon))
	line("StartLimitIntervalSec=0")
	if u.User != "" {
		line("After=remote-fs.target nss-user-lookup.target")
	}

	line("\n[Service]")
	line("ExecStart=" + execLine(u.command()))
	line("SyslogIdentifier=" + u.Daemon.Service())
	if u.User != "" {
		line("User=" + u.User)
	}
	for _, name := range u.envNames() {
		line("Environment=" + quote(name+"="+u.Env[name]))
	}
	line(supervision)

	line("[Install]")
	if u.User != "" {
		line("WantedBy=multi-user.target")
	} else {
		line("WantedBy=default.target") // a user's manager has no multi-user.target
	}
	return b.String()
}

// trampoline runs its arguments as they are, in the same process. systemd takes
// any text as an argument, but refuses quotes and the like in a program's path.
func trampoline() []string { return []string{"/bin/sh", "-c", `exec "$0" "$@"`} }

func execLine(argv []string) string {
	if !madeOf(argv[0], "/._-+@ ") {
		argv = append(trampoline(), argv...)
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = quote(strings.ReplaceAll(arg, "$", "$$"))
	}
	return strings.Join(words, " ")
}

// quote makes s one word, free of specifiers. The escapes are those that
// systemd and Go share, so strconv can read them back.
func quote(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`, "%", "%%").Replace(s) + `"`
}

// systemdCommand undoes execLine. It returns nil for a line of any other shape.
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
	if t := trampoline(); len(argv) > len(t) && slices.Equal(argv[:len(t)], t) {
		return argv[len(t):]
	}
	return argv
}

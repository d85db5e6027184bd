package gemini

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// The keys of an address, beside those of the pane.
const (
	keyLog     = "log"
	keyMode    = "mode"    // the approval mode that the screen last showed
	keyProgram = "program" // the script, or a program that needs no interpreter
	keyRuntime = "runtime" // the interpreter
	keyHome    = "home"    // homeVar, if it was set
	keyLimits  = "limits"  // the names of the flags that narrowed its permissions
)

// homeVar replaces the user's home as the parent of Gemini CLI's own folder.
const homeVar = "GEMINI_CLI_HOME"

// A process is a running Gemini CLI. The command that the user types starts a
// second one, and that holds the conversation.
type process struct {
	proc.Info
	runtime, program string
	args             launch.Args
}

// inspect returns false if the process is something else.
func inspect(info proc.Info) (process, bool) {
	args, _ := proc.Args(info.PID) // one that cannot be read is not recognised
	p, ok := parseCommand(args)
	p.Info = info
	return p, ok
}

func parseCommand(args []string) (p process, ok bool) {
	if len(args) > 0 && slices.Contains([]string{"node", "nodejs", "bun"}, filepath.Base(args[0])) {
		p.runtime, args = args[0], args[1:]
		for len(args) > 0 && strings.HasPrefix(args[0], "-") {
			args = args[1:]
		}
	}
	if len(args) == 0 {
		return process{}, false
	}
	p.program, p.args = args[0], args[1:]
	return p, strings.TrimSuffix(filepath.Base(p.program), ".js") == name || strings.Contains(p.program, "/gemini-cli/")
}

// parentGemini returns the nearest Gemini CLI that this process descends from.
func parentGemini() (process, bool) {
	for info := range proc.Ancestors(os.Getpid()) {
		if p, ok := inspect(info); ok {
			return p, true
		}
	}
	return process{}, false
}

// processesIn returns the processes that hold a conversation in dir.
func processesIn(dir string) []process {
	var all []process
	for _, info := range proc.In(dir) {
		if p, ok := inspect(info); ok {
			all = append(all, p)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(p process) bool {
		return p.headless() || slices.ContainsFunc(all, func(child process) bool { return child.Parent == p.PID })
	})
}

// headless reports whether the process shows no input box. Only Linux tells us
// that its input or output is not a terminal.
func (p process) headless() bool {
	for fd := range 2 {
		file, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", p.PID, fd))
		if err == nil && !strings.HasPrefix(file, "/dev/pts/") && !strings.HasPrefix(file, "/dev/tty") {
			return true
		}
	}
	return p.args.Has("-p", "--prompt", "--acp", "--experimental-acp")
}

// address returns how to reach the process, and how to start it again. It reads
// the process's own environment, because a hook may be given a filtered one.
func (p process) address() tick.Address {
	variables, _ := proc.Environ(p.PID) // without them there is no pane, and status says so
	env := launch.Env(variables)
	// These flags can take permissions away.
	limits := p.args.Among([][]string{
		{"--sandbox", "-s"}, {"--policy"}, {"--admin-policy"}, {"--allowed-mcp-server-names"}, {"--extensions", "-e"},
	})
	if env.Get("SANDBOX") != "" && !p.args.Has("--sandbox", "-s") {
		limits = append(limits, "--sandbox")
	}
	a := pane.FromEnviron(env)
	a[keyHome], a[keyLimits] = env.Get(homeVar), strings.Join(limits, " ")
	for key, program := range map[string]string{keyProgram: p.program, keyRuntime: p.runtime} {
		if a[key] = program; !filepath.IsAbs(program) {
			a[key] = env.Which(program)
		}
	}
	maps.DeleteFunc(a, func(_, value string) bool { return value == "" })
	return a
}

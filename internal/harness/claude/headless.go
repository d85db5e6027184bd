package claude

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/headless"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// Headless implements [harness.Headless].
func (h Harness) Headless() harness.Harness {
	traits := h.Traits()
	return headless.Harness{
		Driver: driver{}, Inspect: inspect, Memory: h,
		Facts: harness.Traits{Name: name, Program: traits.Program, Places: traits.Places, Keychain: traits.Keychain, Compactions: true},
	}
}

// inspect reports whether a conversation has no log, or is open in a terminal.
func inspect(site harness.Site, owner tick.Owner) (missing bool, openIn int) {
	config := configDir(owner.Address)
	live, _ := liveStatuses(config) // if this fails, Claude Code cannot list them either
	for _, s := range live {
		if s.holds(owner.ID) && !isHeadless(s.Entrypoint) {
			return false, s.PID
		}
	}
	// Only a turn shows where the logs are, since env_file may say.
	return owner.Address[keyConfig] != "" && !files.Exists(status{Session: owner.ID, Dir: site.Dir}.log(config)), 0
}

// A driver runs each turn with `claude -p`.
type driver struct{}

// Open implements [harness.Driver].
func (driver) Open(ctx context.Context, site harness.Site, o harness.Opening, start harness.Starter) (harness.Conversation, error) {
	owner, flag := o.Owner, "--resume="
	if owner.ID == "" {
		owner.ID, flag = newUUID(), "--session-id="
	}
	owner.Address = localAddress().With(owner.Address)
	// The user's arguments come first, because a list among them runs to the next flag.
	args := slices.Concat(site.Command[1:], []string{
		"--print", flag + owner.ID, "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages",
	}, modeArgs(site, owner))
	if o.Aside {
		args = append(args, "--no-session-persistence")
	}
	if o.Model != "" {
		args = append(args, "--model="+o.Model)
	}
	cmd := exec.Command(site.Command[0], args...)
	cmd.Env = ownEnvironment(os.Environ(), owner.Address)
	stdin, stdout, err := start(cmd)
	if err != nil {
		return nil, err
	}
	s := newStream(owner, stdin, stdout)
	return s, s.initialize(ctx)
}

// modeArgs names the permission mode for each turn. Without that, a resume takes up
// whatever mode the human last had in a terminal.
func modeArgs(site harness.Site, owner tick.Owner) []string {
	args := launch.Args(site.Command[1:])
	switch {
	case site.Mode != "":
		return []string{"--permission-mode=" + site.Mode}
	case args.Has("--permission-mode", "--dangerously-skip-permissions"):
		return nil
	}
	modes := []string{"manual", owner.Address[keyMode]}
	for _, l := range layers(configDir(owner.Address), site.Dir, args) {
		modes = append(modes, l.Permissions.DefaultMode)
	}
	return []string{"--permission-mode=" + narrowest(modes...)}
}

// newUUID returns a random one, which is all that Claude Code takes for an id.
func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// ownEnvironment returns env for a conversation that is no child of the one which started us.
func ownEnvironment(env launch.Env, a tick.Address) []string {
	// These describe that conversation or its terminal. With some of them set, Claude Code
	// acts as a child session and writes no log.
	env = env.Without(
		"CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_JOB_DIR", configVar,
		"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "TMUX", "TMUX_PANE",
		"CLAUDE_CODE_SESSION_*", "CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_STARTER_*", "CLAUDE_BG_*")
	if a[keyConfigFrom] != "" {
		env = append(env, configVar+"="+a[keyConfig])
	}
	return env
}

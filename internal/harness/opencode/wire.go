package opencode

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

func recordFile(site harness.Site) string { return filepath.Join(site.State, "plugin.json") }

// installed returns the agent's plugin as it was recorded, or else as it would
// be installed from here.
func installed(site harness.Site) (plugin, error) {
	p := plugin{site: site}
	if tick.ReadFile(recordFile(site), &p) == nil && filepath.IsAbs(p.Config) {
		return p, nil
	}
	config, err := configDir()
	return plugin{site: site, Config: config}, err
}

// configDir follows the XDG rules on macOS too, as OpenCode does.
func configDir() (string, error) {
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, name), nil
	}
	dir, err := os.UserHomeDir()
	return filepath.Join(dir, ".config", name), err
}

// Wire implements [harness.Wirer].
func (Harness) Wire(site harness.Site, program string) ([]string, error) {
	p, err := installed(site)
	if err != nil {
		return nil, err
	}
	current := p.Program == program && p.outdatedFile() == ""
	p.Program = program
	if err := p.install(); err != nil {
		return nil, err
	}
	note := fmt.Sprintf("Installed the plugin %s in %s, and listed it in %s.", p.id(), p.folder(), p.listing().Path)
	return append([]string{note}, restartNotes(site, current)...), nil
}

func (p plugin) install() error {
	if err := os.MkdirAll(spool(p.site), 0o700); err != nil {
		return err
	}
	// The user's own file is edited first, so that nothing is installed if it cannot
	// be parsed.
	if err := p.listing().Add(); err != nil {
		return err
	}
	switch err := os.Mkdir(p.folder(), 0o755); {
	case err == nil:
		p.MadeFolder = true
	case !errors.Is(err, fs.ErrExist):
		return err
	}
	if err := tick.WriteFile(recordFile(p.site), p); err != nil {
		return err
	}
	for _, file := range p.files() {
		if err := textfile.Replace(file.path, file.text); err != nil {
			return err
		}
	}
	return nil
}

// restartNotes names the processes that do not run the plugin as it now is.
func restartNotes(site harness.Site, unchanged bool) (notes []string) {
	for _, p := range runningIn(site.Dir) {
		if _, err := readReport(spool(site), p.PID, p.Started); err != nil || !unchanged {
			notes = append(notes, fmt.Sprintf(
				"OpenCode is running there (pid %d), and loads plugins only when it starts: restart it, as in `opencode --continue`.", p.PID))
		}
	}
	return notes
}

// Unwire implements [harness.Wirer].
func (Harness) Unwire(site harness.Site) error {
	p, err := installed(site)
	if err != nil {
		return err
	}
	for _, file := range p.files() {
		if err := os.Remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if p.MadeFolder {
		_ = syscall.Rmdir(p.folder()) // it fails, as it should, if anything else is inside
	}
	if err := p.listing().Remove(); err != nil {
		return err
	}
	return os.RemoveAll(recordFile(site))
}

// outdatedFile returns a file of the plugin that is missing or differs, or "".
func (p plugin) outdatedFile() string {
	for _, file := range p.files() {
		if text, err := os.ReadFile(file.path); err != nil || string(text) != file.text {
			return file.path
		}
	}
	return ""
}

// Check implements [harness.Wirer].
func (Harness) Check(site harness.Site) []tick.Problem {
	problem := func(reason tick.Reason, format string, args ...any) []tick.Problem {
		return []tick.Problem{{Reason: reason, Detail: fmt.Sprintf(format, args...) + "; run `heartbeat add " + site.Agent + "`, and restart OpenCode"}}
	}
	p, err := installed(site)
	if err != nil {
		return problem(tick.Unreadable, "%v", err)
	}
	if path := p.outdatedFile(); path != "" {
		return problem(pluginMissing, "%s is missing, or is not this version's", path)
	}
	if _, err := exec.LookPath(p.Program); err != nil {
		return problem(tick.NoProgram, "the plugin runs %s, which is gone or not executable", p.Program)
	}
	switch listed, err := p.listing().Present(); {
	case err != nil:
		return problem(tick.Unreadable, "%v; fix that file", err)
	case !listed:
		return problem(pluginMissing, "%s does not list the plugin", p.listing().Path)
	}
	return nil
}

// PromptHooks implements [harness.HookLister]. Any plugin can stop a prompt, so it
// names them all, but for those of a heartbeat.
func (Harness) PromptHooks(site harness.Site, owner tick.Owner) (found []string) {
	r, _ := readReport(spool(site), owner.PID, owner.Started) // Look reports a missing one
	for _, spec := range r.Plugins {
		plugin := redact.Command(spec)
		if u, err := url.Parse(spec); err == nil && u.Scheme == "file" {
			plugin = u.Path
		}
		if !strings.HasPrefix(filepath.Base(plugin), "heartbeat-") {
			found = append(found, "the plugin "+plugin)
		}
	}
	return found
}

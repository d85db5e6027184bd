package opencode

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
)

// The plugin has two modules, because OpenCode cannot load one both beside the
// sessions and in the terminal interface. Check compares the installed files with
// these byte for byte, so any edit makes every user run `heartbeat add` again.
var (
	//go:embed plugin/server.js
	serverSource string
	//go:embed plugin/screen.js
	screenSource string
)

// hookTimeout is the longest that a hook which hangs can delay a prompt.
const hookTimeout = 6 * time.Second

// A plugin is one agent's installation. It is in the user's OpenCode folder and
// not the project's, into which OpenCode would download its own packages.
type plugin struct {
	// Config is OpenCode's folder. It is saved, because a daemon's environment may
	// name a different one.
	Config  string `json:"config"`
	Program string `json:"program"`
	// MadeFolder is set if the plugins folder was made for it.
	MadeFolder bool `json:"made_folder,omitempty"`

	site harness.Site
}

// id distinguishes the agent from one of the same name in another home.
func (p plugin) id() string {
	return fmt.Sprintf("heartbeat-%s-%.3x", p.site.Agent, sha256.Sum256([]byte(p.site.Home)))
}

func (p plugin) folder() string { return filepath.Join(p.Config, "plugins") }

// screenFile has an extension that OpenCode does not load as a server plugin.
func (p plugin) screenFile() string { return p.id() + ".screen.mjs" }

// listing is the entry in the user's settings that loads the screen module.
func (p plugin) listing() hookfile.Listing {
	return hookfile.Listing{
		Path: filepath.Join(p.Config, "tui.json"), Key: "plugin", Value: "./plugins/" + p.screenFile(),
		UndoFile: filepath.Join(p.site.State, "wiring.json"),
	}
}

type sourceFile struct{ path, text string }

func (p plugin) files() []sourceFile {
	// Strings and numbers always have an encoding, and JSON is JavaScript.
	site, _ := json.MarshalIndent(map[string]any{
		"id": p.id(), "dir": p.site.Dir, "spool": spool(p.site), "format": reportFormat,
		"program": p.Program, "args": p.site.HookArgs(name), "patience": hookTimeout.Milliseconds(),
		"readFolder": harness.ReadFolder, "sessionVar": sessionVar, "kept": restoredVars(), "withheld": secretVars(),
	}, "", "  ")
	head := fmt.Sprintf("// Written by `heartbeat add`, and deleted by `heartbeat remove`.\n\nconst site = %s\n\n", site)
	return []sourceFile{
		{filepath.Join(p.folder(), p.id()+".js"), head + serverSource},
		{filepath.Join(p.folder(), p.screenFile()), head + screenSource},
	}
}

// Package all lists the harnesses. Nothing else outside a harness's own
// package names it.
package all

import (
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/acp"
	"github.com/heartbeat/heartbeat/internal/harness/claude"
	"github.com/heartbeat/heartbeat/internal/harness/codex"
	"github.com/heartbeat/heartbeat/internal/harness/custom"
	"github.com/heartbeat/heartbeat/internal/harness/gemini"
	"github.com/heartbeat/heartbeat/internal/harness/opencode"
)

// Harnesses returns every harness. The first is the default.
func Harnesses() []harness.Harness {
	return []harness.Harness{
		claude.Harness{},
		codex.Harness{},
		opencode.Harness{},
		gemini.Harness{},
		custom.Harness{},
		custom.Client{},
		acp.Harness(),
	}
}

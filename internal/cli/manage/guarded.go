package manage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/sys/platform"
)

// guardedFolders returns those that macOS lets a service open only with the user's consent.
func guardedFolders() []string {
	folders := []string{"/Volumes"}
	if user, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{"Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage"} {
			folders = append(folders, filepath.Join(user, name))
		}
	}
	return folders
}

// consentWarnings has a line for each guarded folder that the daemons will open for an agent.
func consentWarnings(a *agent.Agent) (lines []string) {
	if !platform.Mac {
		return nil
	}
	// Every step reads the first two, so a wait for one of them is a wait for all.
	settings := []string{a.Home.AgentFile(a.Name), a.Home.ConfigFile()}
	for _, folder := range guardedFolders() {
		waiting := a.Name
		if holdsAny(folder, settings) {
			waiting = "every agent"
		} else if !holdsAny(folder, a.Paths()) {
			continue
		}
		lines = append(lines, fmt.Sprintf("Warning: macOS asks before each service may open %s, and may ask again after an upgrade. "+
			"Until you answer on its screen, %s waits. Files outside that folder need no consent.", folder, waiting))
	}
	return lines
}

func holdsAny(folder string, paths []string) bool {
	for _, path := range paths {
		if strings.HasPrefix(canonical(path), canonical(folder)) {
			return true
		}
	}
	return false
}

// canonical spells a path with no link, in one case, and with a slash at its end.
func canonical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return strings.ToLower(path) + "/"
}

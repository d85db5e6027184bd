package claude

import (
	"cmp"
	"os"
	"os/exec"

	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/tick"
)

// ResumeArgs implements [harness.Resumer].
func (Harness) ResumeArgs(owner tick.Owner) []string { return []string{"--resume", owner.ID} }

// AttachCommand implements [harness.Backgrounder].
func (Harness) AttachCommand(owner tick.Owner) *exec.Cmd {
	j, isJob := jobToRespawn(owner)
	if !isJob {
		return nil
	}
	program, _ := launch.Program(owner.Address[keyProgram], "claude")
	cmd := exec.Command(cmp.Or(program, "claude"), "attach", j.id)
	cmd.Env = ownEnvironment(os.Environ(), owner.Address)
	return cmd
}

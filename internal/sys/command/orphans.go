package command

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
)

// guardScript keeps a variable for each process group that we name, and kills
// those that are left when its input ends. That happens however we die.
const guardScript = `
while read -r change; do eval "$change"; done
set | while IFS== read -r name _; do
	case $name in group_*) kill -s KILL -- "-${name#group_}" ;; esac
done`

// An orphanGuard ends the commands that are running when this process is killed.
// Nobody would be left to enforce their timeouts.
type orphanGuard struct {
	mu   sync.Mutex
	pipe *os.File
}

var orphans orphanGuard

// start is [start] for the leader of a process group, which is guarded until
// release is called. The guard is running first, so the gap is one write.
func (g *orphanGuard) start(cmd *exec.Cmd) (pid int, err error) {
	g.tell("\n")
	if pid, err = start(cmd); err == nil {
		g.guard(pid)
	}
	return pid, err
}

func (g *orphanGuard) guard(pid int) { g.tell(fmt.Sprintf("group_%d=1\n", pid)) }

func (g *orphanGuard) release(pid int) { g.tell(fmt.Sprintf("unset group_%d\n", pid)) }

// tell starts the guard if it is not running. A command runs even if that fails.
func (g *orphanGuard) tell(change string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, err := g.pipe.WriteString(change); err == nil {
		return
	}
	g.pipe.Close()
	r, w, err := os.Pipe()
	if err != nil {
		return
	}
	defer r.Close()
	g.pipe = w
	_, _ = w.WriteString(change)
	_ = startHelper(r, guardScript)
}

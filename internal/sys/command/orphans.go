package command

import (
	"fmt"
	"os"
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

// add guards a process group until the returned function is called.
func (g *orphanGuard) add(group int) (remove func()) {
	g.tell(fmt.Sprintf("group_%d=1\n", group))
	return func() { g.tell(fmt.Sprintf("unset group_%d\n", group)) }
}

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

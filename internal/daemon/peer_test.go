package daemon

import (
	"testing"
	"time"
)

func TestAPeerThatIsSlowToStartIsNotFrozen(t *testing.T) {
	const starts = StartGrace - time.Second
	var w PeerWatch
	w.Observe(Down, false, 0)
	if state, wait := w.Observe(Frozen, true, starts); state != "" || wait != PeerGrace {
		t.Errorf("as it starts, it is %q, and is given %v", state, wait)
	}
	w.Observe(Down, true, starts+time.Second) // a crash earns it no more time
	if state, _ := w.Observe(Frozen, true, starts+PeerGrace); state != Frozen {
		t.Errorf("after its grace, it is %q", state)
	}
}

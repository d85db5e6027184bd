package crash

import (
	"os"
	"testing"
)

func TestExits(t *testing.T) {
	t.Log("its last words")
	os.Exit(3)
}

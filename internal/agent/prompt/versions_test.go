package prompt

import (
	"fmt"
	"testing"
)

func TestTwoTextsThatWantOneNameStayApart(t *testing.T) {
	const text = "Water the plants."
	rival := ""
	for i := 0; nameOf(rival, 0) != nameOf(text, 0); i++ {
		rival = fmt.Sprint("Count to ", i)
	}

	versions := Versions{Dir: t.TempDir()}
	for i, want := range []string{text, rival, rival, text} {
		kept, err := versions.Keep(want)
		if err != nil {
			t.Fatal(err)
		}
		found, _ := versions.Find(kept.Name)
		if got, err := found.Text(); got != want {
			t.Errorf("save %d: %s holds %q, %v; want %q", i+1, kept.Name, got, err, want)
		}
	}
	if list, _ := versions.List(); len(list) != 2 {
		t.Errorf("got the versions %v, want two", list)
	}
}

package wake_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

func ExampleCommand() {
	var route wake.Route = wake.Command{
		Argv: []string{"sh", "-c", `echo "$HEARTBEAT_AGENT is out" >&2; exit 3`},
	}
	stamp := tick.NewSecret().Sign(tick.Stamp{Kind: tick.Wake, Agent: "brian", Prompt: "amber-owl", Generation: 7, N: 1})

	err := route.Send(context.Background(), wake.Message{Stamp: stamp, Text: "Wake up. " + stamp.String()})
	fmt.Println(err)
	// Output: sh: exit status 3: brian is out
}

func TestCommandGetsTheMessageAndTheStamp(t *testing.T) {
	route := wake.Command{
		Argv: []string{"sh", "-c", `{ echo "$HEARTBEAT_AGENT $HEARTBEAT_KIND $HEARTBEAT_GENERATION $EXTRA"; cat; } >got`},
		Dir:  t.TempDir(),
		Env:  []string{"EXTRA=extra", "HEARTBEAT_KIND=overridden"},
	}
	message := wake.Message{
		Stamp: tick.Stamp{Kind: tick.Beat, Agent: "brian", Generation: 7},
		Text:  "$(text) stays\n`text`",
	}
	if err := route.Send(t.Context(), message); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(filepath.Join(route.Dir, "got"))
	if want := "brian beat 7 extra\n" + message.Text + "\n"; err != nil || string(got) != want {
		t.Errorf("the program got %q, %v; want %q", got, err, want)
	}
}

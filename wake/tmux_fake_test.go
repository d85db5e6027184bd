package wake_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// The test binary also plays the program in the pane, and a second sender.
func TestMain(m *testing.M) {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "box":
		err = runBox(args[1])
	case len(args) == 3 && args[0] == "send":
		err = runSender(args[1], args[2])
	default:
		rig.Main(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// Keys with which a test steers the box. They are left out of its record.
const (
	keySync        = '\x01' // shows a higher count, so all earlier input has been read
	keyDialog      = '\x02' // toggles a dialog
	keyDialogLater = '\x05' // opens one after the next paste
	keyTurn        = '\x06' // toggles a turn
	keyMenu        = '\x07' // toggles a screen that the reader does not know
	keyLoseEnter   = '\x0b' // ignores the next Enter
	keyScroll      = '\x0e' // shows the end of a long paste instead of a placeholder
	keyClear       = '\x15' // empties the box
)

// A box is a terminal program with an input box, and a record of what it gets.
type box struct {
	received, submitted io.Writer

	input, shown                   string
	pastes, syncs                  int
	dialog, turn, menu             bool
	dialogLater, loseEnter, scroll bool
}

func runBox(dir string) error {
	raw := exec.Command("stty", "raw", "-echo")
	raw.Stdin = os.Stdin
	received, err1 := os.Create(filepath.Join(dir, "received"))
	submitted, err2 := os.Create(filepath.Join(dir, "submitted"))
	if err := errors.Join(err1, err2, raw.Run()); err != nil {
		return err
	}
	b := box{received: received, submitted: submitted}
	fmt.Print("\x1b[?2004h")
	for keys := bufio.NewReader(os.Stdin); ; {
		b.draw()
		key, err := nextKey(keys)
		if err != nil {
			return err
		}
		if !b.steer(key[0]) {
			b.take(key)
		}
	}
}

// nextKey returns one character, or from an escape up to the end of a paste.
func nextKey(keys *bufio.Reader) (key string, err error) {
	for err == nil && (key == "" || key[0] == '\x1b' && !strings.HasSuffix(key, pasteEnd)) {
		var r rune
		r, _, err = keys.ReadRune()
		key += string(r)
	}
	return key, err
}

func (b *box) steer(key byte) bool {
	toggles := map[byte]*bool{
		keyDialog: &b.dialog, keyDialogLater: &b.dialogLater, keyTurn: &b.turn,
		keyMenu: &b.menu, keyLoseEnter: &b.loseEnter, keyScroll: &b.scroll,
	}
	switch toggle := toggles[key]; {
	case toggle != nil:
		*toggle = !*toggle
	case key == keySync:
		b.syncs++
	case key == keyClear:
		b.input, b.shown = "", ""
	default:
		return false
	}
	return true
}

func (b *box) take(key string) {
	fmt.Fprint(b.received, key)
	pasted, isPaste := strings.CutPrefix(strings.TrimSuffix(key, pasteEnd), pasteStart)
	switch {
	case b.dialog || b.menu:
	case isPaste:
		b.input += pasted
		b.pastes++
		if len(pasted) > 800 && b.scroll {
			pasted = strings.ToValidUTF8(pasted[len(pasted)-200:], "")
		} else if len(pasted) > 800 {
			pasted = fmt.Sprintf("[Pasted #%d]", b.pastes)
		}
		b.shown += pasted
		b.dialog, b.dialogLater = b.dialogLater, false
	case key != "\r":
		b.input, b.shown = b.input+key, b.shown+key
	case b.loseEnter:
		b.loseEnter = false
	default:
		fmt.Fprint(b.submitted, b.input+"\x00")
		b.input, b.shown = "", ""
	}
}

func (b *box) draw() {
	body := "> " + strings.ReplaceAll(b.shown, "\n", "\r\n")
	switch {
	case b.dialog:
		body = "Proceed?\r\n1. Yes"
	case b.menu:
		body = "Pick a theme"
	case b.turn:
		body = "Working"
	case b.shown == "":
		body += "\x1b[2mTry asking for a poem\x1b[0m"
	}
	fmt.Printf("\x1b]2;a box ✳\x07\x1b[H\x1b[J%s\r\nsyncs=%d.", body, b.syncs)
}

// readBox is the box's ScreenReader.
func readBox(screen wake.Screen) wake.Reading {
	var typed strings.Builder
	for _, line := range screen.Lines {
		for _, span := range line {
			if !span.Dim {
				typed.WriteString(span.Text)
			}
		}
		typed.WriteString("\n")
	}
	body, _, drawn := strings.Cut(typed.String(), "syncs=")
	input, atPrompt := strings.CutPrefix(body, ">")
	input = strings.TrimSpace(input)
	switch {
	case !drawn:
	case atPrompt:
		folded := strings.HasPrefix(input, "[Pasted #") && strings.Index(input, "]") == len(input)-1
		return wake.Reading{Phase: wake.AtPrompt, Input: input, Folded: folded}
	case strings.HasPrefix(body, "Proceed?"):
		return wake.Reading{Phase: wake.InDialog}
	case strings.HasPrefix(body, "Working"):
		return wake.Reading{Phase: wake.InTurn}
	}
	return wake.Reading{}
}

// address is the part of a route that can be passed to another process.
type address struct {
	Program, Socket, Pane string
	Owner                 tick.Session
}

func (a address) route() wake.Tmux {
	return wake.Tmux{Program: a.Program, Socket: a.Socket, Pane: a.Pane, Owner: a.Owner, Screen: readBox, Settle: time.Millisecond}
}

func runSender(to, text string) error {
	var a address
	if err := json.Unmarshal([]byte(to), &a); err != nil {
		return err
	}
	return a.route().Send(context.Background(), wake.Message{Text: text})
}

// A fixture is a box in a real tmux pane, seen from the test.
type fixture struct {
	*rig.Pane
	t       *testing.T
	sandbox *rig.Sandbox
	dir     string
	address address
	route   wake.Tmux
	syncs   int
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	s := rig.New(t)
	d := fixtureIn(t, s, s.Work, s.Pane(testBinary(t), "box", s.Work))
	d.own(d.PID())
	return d
}

// fixtureIn waits for a box that keeps its record in dir.
func fixtureIn(t *testing.T, s *rig.Sandbox, dir string, pane *rig.Pane) *fixture {
	t.Helper()
	pane.WaitScreen("syncs=0.")
	return &fixture{Pane: pane, t: t, sandbox: s, dir: dir}
}

func testBinary(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// own points the route at the pane, with pid as the owner.
func (d *fixture) own(pid int) {
	d.t.Helper()
	info, err := proc.Lookup(pid)
	if err != nil {
		d.t.Fatal(err)
	}
	d.address = address{d.Tmux.Program, d.Tmux.Socket, d.ID, tick.Session{ID: "s", PID: pid, Started: info.Started}}
	d.route = d.address.route()
}

// do types keys as the human, and waits until the box has read them.
func (d *fixture) do(keys string) {
	d.t.Helper()
	d.syncs++
	d.Type(keys + string(keySync))
	d.WaitScreen(fmt.Sprintf("syncs=%d.", d.syncs))
}

// interfere runs act once, just after the route has read a screen that meets when.
func (d *fixture) interfere(when func(wake.Reading) bool, act func()) {
	once := sync.OnceFunc(act)
	d.route.Screen = func(screen wake.Screen) wake.Reading {
		r := readBox(screen)
		if when(r) {
			once()
		}
		return r
	}
}

func (d *fixture) send(text string) error {
	return d.route.Send(d.t.Context(), wake.Message{Text: text})
}

func (d *fixture) mustSend(text string) {
	d.t.Helper()
	if err := d.send(text); err != nil {
		d.t.Fatal(err)
	}
}

func (d *fixture) wantBlocked(text string, reason tick.Reason) {
	d.t.Helper()
	err := d.send(text)
	if blocked, ok := errors.AsType[*wake.BlockedError](err); !ok || blocked.Reason != reason {
		d.t.Fatalf("Send = %#v, want it blocked by %s", err, reason)
	}
}

// wantKeptOut checks that Check and Send agree on an obstacle.
func (d *fixture) wantKeptOut(activity tick.Activity, reason tick.Reason) {
	d.t.Helper()
	if p := d.route.Check(d.t.Context()); p.Activity != activity || activity != tick.Working && p.Reason != reason {
		d.t.Errorf("Check = %+v, want activity %d for %s", p, activity, reason)
	}
	d.wantBlocked("a beat", reason)
}

// record returns a file of the box, once it has read all that was sent to it.
func (d *fixture) record(name string) string {
	d.t.Helper()
	d.do("")
	return d.sandbox.Read(filepath.Join(d.dir, name))
}

func (d *fixture) wantReceived(want string) {
	d.t.Helper()
	if got := d.record("received"); got != want {
		d.t.Errorf("the program received %q\nwant %q", got, want)
	}
}

func (d *fixture) submitted() []string {
	d.t.Helper()
	return strings.FieldsFunc(d.record("submitted"), func(r rune) bool { return r == 0 })
}

func pasted(text string) string { return pasteStart + text + pasteEnd }

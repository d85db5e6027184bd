package wake_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

func long(first string) string {
	return first + strings.Repeat("\nGrüße → 世界, and on\tit goes for a line", 220)
}

func holdsText(r wake.Reading) bool { return r.Input != "" }

// nth is true at the nth reading that meets cond.
func nth(n int, cond func(wake.Reading) bool) func(wake.Reading) bool {
	return func(r wake.Reading) bool {
		if cond(r) {
			n--
		}
		return n == 0
	}
}

func TestTmuxSendsOnePasteAndOneEnter(t *testing.T) {
	for name, c := range map[string]struct{ keys, text string }{
		"one line": {"", "a beat"},
		"wrapped":  {"", "a beat 🎉 " + strings.Repeat("wörd ", 60) + "\n\nend; #{pane_id} $HOME 'x' ;"},
		"folded":   {"", long("a beat")},
		"scrolled": {string(keyScroll), long("a beat")},
	} {
		t.Run(name, func(t *testing.T) {
			d := newFixture(t)
			d.do(c.keys)
			d.Tmux.Run("set-buffer", "the user's own")
			d.WaitScreen("Try asking") // a suggestion is no draft
			if p := d.route.Check(t.Context()); p != (tick.Presence{}) {
				t.Errorf("Check = %+v", p)
			}
			d.mustSend(c.text)
			d.wantReceived(pasted(c.text) + "\r")
			if got := d.Tmux.Run("list-buffers", "-F", "#{buffer_sample}"); got != "the user's own" {
				t.Errorf("buffers = %q", got)
			}
		})
	}
}

func TestTmuxShowsTheReaderTitleAndCursor(t *testing.T) {
	d := newFixture(t)
	t.Setenv("LANG", "C")
	var got wake.Screen
	d.route.Screen = func(s wake.Screen) wake.Reading { got = s; return wake.Reading{} }
	d.route.Check(t.Context())
	if got.Title != "a box ✳" || got.Cursor != (wake.Cursor{X: len("syncs=0."), Y: 1, Visible: true}) || len(got.Lines) != 50 {
		t.Errorf("title %q, cursor %+v, %d lines", got.Title, got.Cursor, len(got.Lines))
	}
}

func TestTmuxSendsNothingToAnUnsafeScreen(t *testing.T) {
	for name, c := range map[string]struct {
		keys     string
		activity tick.Activity
		reason   tick.Reason
	}{
		"dialog":                     {string(keyDialog), tick.Obstructed, tick.Dialog},
		"unknown menu":               {string(keyMenu), tick.Obstructed, wake.UnknownScreen},
		"open turn":                  {string(keyTurn), tick.Working, tick.OpenTurn},
		"three-line draft":           {"one\ntwo\nthree", tick.Obstructed, tick.Draft},
		"shell draft":                {"!", tick.Obstructed, tick.Draft},
		"emoji draft":                {"🎉", tick.Obstructed, tick.Draft},
		"draft that reads like ours": {"a beat", tick.Obstructed, tick.Draft},
		"the human's own paste":      {pasted(long("mine")), tick.Obstructed, tick.Draft},
	} {
		t.Run(name, func(t *testing.T) {
			d := newFixture(t)
			d.mustSend("a beat")
			d.do(c.keys)
			before := d.record("received")
			for range 3 {
				d.wantKeptOut(c.activity, c.reason)
			}
			d.wantReceived(before)
		})
	}
}

func TestTmuxKeepsEnterFromADialogThatOpensAfterThePaste(t *testing.T) {
	for name, open := range map[string]func(*fixture){
		"at once":              func(d *fixture) { d.do(string(keyDialogLater)) },
		"once the text shows":  func(d *fixture) { d.interfere(holdsText, func() { d.do(string(keyDialog)) }) },
		"after the last check": func(d *fixture) { d.interfere(nth(2, holdsText), func() { d.do(string(keyDialog)) }) },
	} {
		t.Run(name, func(t *testing.T) {
			d := newFixture(t)
			open(d)
			if _, ok := errors.AsType[*wake.BlockedError](d.send("a beat")); !ok {
				t.Error("the message was not blocked")
			}
			d.wantKeptOut(tick.Obstructed, tick.Dialog)
			d.wantReceived(pasted("a beat"))

			d.do(string(keyDialog))
			d.mustSend("a beat")
			d.wantReceived(pasted("a beat") + "\r")
		})
	}
}

func TestTmuxDoesNotSubmitWhatAHumanAddsToThePaste(t *testing.T) {
	for _, text := range []string{"a beat", long("a beat")} {
		d := newFixture(t)
		d.interfere(holdsText, func() { d.do("?") })
		d.wantBlocked(text, tick.Draft)
		d.wantKeptOut(tick.Obstructed, tick.Draft)
		d.wantReceived(pasted(text) + "?")
	}
}

func TestTmuxSendsNothingToAHeldPane(t *testing.T) {
	for name, c := range map[string]struct{ hold, release string }{
		"copy mode":    {"copy-mode", "copy-mode -q"},
		"input off":    {"select-pane -d", "select-pane -e"},
		"synchronised": {"set-option -w synchronize-panes on", "set-option -w synchronize-panes off"},
	} {
		tmux := func(d *fixture, command string) {
			d.Tmux.Run(slices.Insert(strings.Fields(command), 1, "-t", d.ID)...)
		}
		t.Run(name, func(t *testing.T) {
			d := newFixture(t)
			tmux(d, c.hold)
			d.wantKeptOut(tick.Obstructed, wake.PaneHeld)
			tmux(d, c.release)
			d.wantReceived("")
		})
		t.Run(name+" just after the check", func(t *testing.T) {
			d := newFixture(t)
			d.interfere(func(wake.Reading) bool { return true }, func() { tmux(d, c.hold) })
			d.wantBlocked("a beat", wake.UnknownScreen)
			tmux(d, c.release)
			d.wantReceived("")
		})
	}
}

func TestTmuxSurvivesAPaneThatDiesJustAfterTheCheck(t *testing.T) {
	d := newFixture(t)
	d.interfere(func(wake.Reading) bool { return true }, func() {
		d.signal(syscall.SIGKILL)
		d.sandbox.Eventually("a dead pane", d.Dead)
	})
	d.wantBlocked("a beat", wake.UnknownScreen)
	d.wantKeptOut(tick.Absent, tick.ProcessEnded)

	d.own(os.Getpid())
	d.wantKeptOut(tick.Obstructed, tick.NoRoute)
	if buffers := d.Tmux.Run("list-buffers"); buffers != "" {
		t.Errorf("buffers left behind: %s", buffers)
	}
}

func TestTmuxNeverTypesIntoAShell(t *testing.T) {
	s := rig.New(t)
	pane := s.Pane("bash", "--norc")
	pane.Type(fmt.Sprintf("sh -c 'echo $$ >pid; exec %s box .'\r", testBinary(t)))
	d := fixtureIn(t, s, s.Work, pane)
	pid, _ := strconv.Atoi(strings.TrimSpace(s.Read("pid")))
	d.own(pid)
	d.mustSend("a beat")

	// From here on the screen is no help: it always reads as an empty box.
	fooled := func() {
		d.route.Screen = func(wake.Screen) wake.Reading { return wake.Reading{Phase: wake.AtPrompt} }
	}
	fooled()
	d.signal(syscall.SIGSTOP)
	d.WaitScreen("Stopped")
	d.wantKeptOut(tick.Obstructed, tick.NoRoute)

	d.signal(syscall.SIGKILL)
	s.Eventually("the box to end", func() bool { _, err := proc.Lookup(pid); return err != nil })
	d.wantKeptOut(tick.Absent, tick.ProcessEnded)

	d.Type("sleep 1000 & echo $! >pid; echo started $((1+1))\r")
	d.WaitScreen("started 2")
	pid, _ = strconv.Atoi(strings.TrimSpace(s.Read("pid")))
	for _, owner := range []int{pid, d.PID()} { // a job in the background, then the shell itself
		d.own(owner)
		fooled()
		d.wantKeptOut(tick.Obstructed, tick.NoRoute)
	}

	d.Type("kill $!; echo ended $((1+2))\r")
	d.WaitScreen("ended 3")
	if screen := d.Screen(); strings.Contains(screen, "a beat") {
		t.Errorf("the shell got the message:\n%s", screen)
	}
}

func TestTmuxSendsNothingWhileTheTerminalReadsLines(t *testing.T) {
	d := newFixture(t)
	stty := func(mode string) { d.sandbox.Must("sh", "-c", `stty "$0" <"$1"`, mode, d.Format("#{pane_tty}")) }
	stty("icanon")
	d.wantKeptOut(tick.Obstructed, wake.UnknownScreen)
	stty("-icanon")
	d.wantReceived("")
}

func TestTmuxSendsNothingToAReusedPidOrPane(t *testing.T) {
	d := newFixture(t)
	d.route.Owner.Started = "at another time"
	d.wantKeptOut(tick.Absent, tick.ProcessEnded)

	other := newFixture(t)
	if other.ID != d.ID {
		t.Fatalf("two new servers began with panes %s and %s", d.ID, other.ID)
	}
	d.own(other.PID())
	d.wantKeptOut(tick.Obstructed, tick.NoRoute)
	d.wantReceived("")
	other.wantReceived("")
}

func TestTmuxNamesWhatIsWrongWithItsAddress(t *testing.T) {
	d := newFixture(t)
	for _, c := range []struct {
		spoil    func(*wake.Tmux)
		activity tick.Activity
		reason   tick.Reason
		detail   string
	}{
		{func(r *wake.Tmux) { r.Socket = "" }, tick.Obstructed, tick.NoRoute, "not in tmux"},
		{func(r *wake.Tmux) { r.Socket += "2" }, tick.Obstructed, tick.NoRoute, "cannot be reached"},
		{func(r *wake.Tmux) { r.Pane = "%99" }, tick.Obstructed, tick.NoRoute, "can't find pane"},
		{func(r *wake.Tmux) { r.Pane = "0" }, tick.Obstructed, tick.NoRoute, "not the id"},
		{func(r *wake.Tmux) { r.Pane += "' ; kill-server '" }, tick.Obstructed, tick.NoRoute, "not the id"},
		{func(r *wake.Tmux) { r.Owner.PID = 0 }, tick.Obstructed, tick.NoRoute, "not known"},
		{func(r *wake.Tmux) { r.Screen = nil }, tick.Obstructed, tick.NoRoute, "read the screen"},
		{func(r *wake.Tmux) { r.Program = filepath.Join(d.dir, "none") }, tick.Unseen, tick.NoProgram, "PATH"},
	} {
		d.route = d.address.route()
		c.spoil(&d.route)
		d.wantKeptOut(c.activity, c.reason)
		if got := d.route.Check(t.Context()).Detail; !strings.Contains(got, c.detail) {
			t.Errorf("detail %q lacks %q", got, c.detail)
		}
	}
	d.wantReceived("")
}

func TestTmuxGivesUpOnAFrozenServer(t *testing.T) {
	d := newFixture(t)
	server, _ := strconv.Atoi(d.Format("#{pid}"))
	if err := syscall.Kill(server, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	p := d.route.Check(ctx)
	if err := syscall.Kill(server, syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	if p.Activity != tick.Unseen {
		t.Errorf("Check = %+v", p)
	}
}

func TestTmuxSubmitsALeftoverOnceAndAlone(t *testing.T) {
	for name, first := range map[string]string{"shown": "beat 1", "folded": long("beat 1")} {
		t.Run(name, func(t *testing.T) {
			d := newFixture(t)
			d.loseEnter(first)
			if p := d.route.Check(t.Context()); p != (tick.Presence{}) {
				t.Errorf("our own text is taken for an obstacle: %+v", p)
			}
			d.wantBlocked("beat 2", tick.OpenTurn)
			d.mustSend("beat 2")
			d.wantReceived(pasted(first) + "\r\r" + pasted("beat 2") + "\r")
			if got := d.submitted(); !slices.Equal(got, []string{first, "beat 2"}) {
				t.Errorf("submitted %q", got)
			}
		})
	}
}

func TestTmuxTellsALeftoverFromTheHumansNextPaste(t *testing.T) {
	d := newFixture(t)
	d.loseEnter(long("beat 1"))
	d.do(string(keyClear) + pasted(long("mine")))
	d.wantKeptOut(tick.Obstructed, tick.Draft)
	if got := d.submitted(); len(got) > 0 {
		t.Errorf("submitted %q", got)
	}
}

func TestTmuxWritersTakeTurns(t *testing.T) {
	d := newFixture(t)
	to, err := json.Marshal(d.address)
	if err != nil {
		t.Fatal(err)
	}
	texts := []string{long("a beat"), "a test", "a wake\nof two lines", "another beat", "another wake"}
	var senders []*rig.Process
	for _, text := range texts {
		senders = append(senders, d.sandbox.Start(testBinary(t), "send", string(to), text))
	}
	for _, sender := range senders {
		if r := sender.Wait(); r.Status != 0 {
			t.Error(r)
		}
	}
	if got := d.submitted(); !slices.Equal(slices.Sorted(slices.Values(got)), texts) {
		t.Errorf("submitted %q", got)
	}
}

func TestTmuxKeepsTextText(t *testing.T) {
	const stamp = " [heartbeat brian amber-owl gen=7 n=42 key=3f9a1c2b7d40]"
	d := newFixture(t)
	var want strings.Builder
	for _, c := range [][2]string{
		{"/clear" + stamp, "Note: /clear" + stamp},
		{"\n  !touch x" + stamp, "Note: !touch x" + stamp},
		{"Hi" + stamp + "\r\n\x1b[201~\r\x03\x1b[2J\u009b\x7f\xff", "Hi" + stamp + "\n␛[201~␍␃␛[2J���"},
		{"Hi" + stamp + "\nsee @NOW.md and \\@old now\n", "Hi" + stamp + "\nsee \\@NOW.md and \\@old now"},
		{"Hi" + stamp + "\nC:\\", "Hi" + stamp + "\nC:\\ ."},
	} {
		d.mustSend(c[0])
		want.WriteString(pasted(c[1]) + "\r")
	}
	d.wantReceived(want.String())
	for _, text := range d.submitted() {
		if _, ok := tick.FindStamp(text); !ok {
			t.Errorf("no stamp in %q", text)
		}
	}
}

// loseEnter sends text to a box that ignores the Enter, and ends the route's
// wait once it has seen the text stay several times.
func (d *fixture) loseEnter(text string) {
	d.t.Helper()
	d.do(string(keyLoseEnter))
	ctx, cancel := context.WithCancel(d.t.Context())
	defer cancel()
	d.interfere(nth(6, holdsText), cancel)
	if err := d.route.Send(ctx, wake.Message{Text: text}); err == nil || !strings.Contains(err.Error(), "after Enter") {
		d.t.Fatalf("Send = %v", err)
	}
	d.wantReceived(pasted(text) + "\r")
}

func (d *fixture) signal(signal syscall.Signal) {
	d.t.Helper()
	if err := syscall.Kill(d.route.Owner.PID, signal); err != nil {
		d.t.Fatal(err)
	}
}

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// The toy agent's memory, as files in the demo's folder.
const (
	lastBeat = "last-beat"
	leftover = "leftover" // the text of the old branch's timer, once there is a fork
)

// deliver is the toy agent. Its model says nothing, so it reports each message
// at once. After a fork, the old branch fires its own timer at the same pace.
func deliver(dir string) error {
	message, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	if err := report(os.Getenv("HEARTBEAT_SESSION"), message); err != nil || os.Getenv("HEARTBEAT_KIND") != "beat" {
		return err
	}
	if old, err := os.ReadFile(filepath.Join(dir, leftover)); err == nil && os.Getenv("HEARTBEAT_SESSION") != "first" {
		_ = report("first", old) // it is refused, and the branch does not listen
	}
	return os.WriteFile(filepath.Join(dir, lastBeat), message, 0o600)
}

func report(session string, message []byte) error {
	tick := exec.Command("heartbeat", "tick", "--session", session)
	tick.Stdin = bytes.NewReader(message)
	return tick.Run()
}

// fork gives the old branch a timer with the last beat's text.
func fork(dir string) error {
	return os.Rename(filepath.Join(dir, lastBeat), filepath.Join(dir, leftover))
}

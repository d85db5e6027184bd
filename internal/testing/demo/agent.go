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
	reply    = "reply"    // what its model says to a job
)

// deliver is the toy agent. It reports each message at once, and has a reply only
// for a job. After a fork, the old branch fires its own timer at the same pace.
func deliver(dir string) error {
	message, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	if os.Getenv("HEARTBEAT_KIND") == "job" {
		return answer(dir, message)
	}
	if err := report(os.Getenv("HEARTBEAT_SESSION"), message); err != nil || os.Getenv("HEARTBEAT_KIND") != "beat" {
		return err
	}
	if old, err := os.ReadFile(filepath.Join(dir, leftover)); err == nil && os.Getenv("HEARTBEAT_SESSION") != "first" {
		_ = report("first", old) // it is refused, and the branch does not listen
	}
	return os.WriteFile(filepath.Join(dir, lastBeat), message, 0o600)
}

func answer(dir string, message []byte) error {
	path := filepath.Join(dir, reply)
	if err := os.WriteFile(path, []byte("Two new mails. Your 14:05 flight is cancelled.\n"), 0o600); err != nil {
		return err
	}
	return report(os.Getenv("HEARTBEAT_SESSION"), message, "--reply", path)
}

func report(session string, message []byte, flags ...string) error {
	tick := exec.Command("heartbeat", append([]string{"tick", "--session", session}, flags...)...)
	tick.Stdin = bytes.NewReader(message)
	return tick.Run()
}

// fork gives the old branch a timer with the last beat's text.
func fork(dir string) error {
	return os.Rename(filepath.Join(dir, lastBeat), filepath.Join(dir, leftover))
}

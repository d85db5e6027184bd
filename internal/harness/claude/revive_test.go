package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/files"
)

func TestARevivalNeverWidensPermissions(t *testing.T) {
	const resume, refused = "--resume one --permission-mode ", ""
	for title, c := range map[string]struct {
		address, log, limits, kind string
		job                        []string
		want                       string
	}{
		"no mode known":    {want: resume + "manual"},
		"asking":           {address: "default", want: resume + "manual"},
		"a new mode":       {address: "reckless", want: resume + "manual"},
		"bypass":           {address: bypassMode, log: bypassMode, want: resume + bypassMode},
		"narrower log":     {address: bypassMode, log: "plan", want: resume + "plan"},
		"narrower address": {address: "acceptEdits", log: "auto", want: resume + "acceptEdits"},
		"limits":           {address: "auto", limits: "--tools", want: refused},
		"job":              {address: "default", job: []string{"--permission-mode", "manual"}, want: "respawn j"},
		"job with limits":  {address: "auto", limits: "--disallowed-tools", job: []string{"--disallowedTools", "Bash"}, want: "respawn j"},
		"wider job":        {address: "auto", job: []string{"--dangerously-skip-permissions"}, want: refused},
		"job of the past":  {address: "plan", kind: interactiveKind, job: []string{}, want: resume + "plan"},
		"job by default":   {address: "default", job: []string{}, want: refused},
	} {
		s := newWorld(t).start("one")
		s.owner.Address[keyMode], s.owner.Address[keyLimits], s.owner.Address[keyKind] = c.address, c.limits, c.kind
		s.write(object{"permissionMode": c.log})
		if c.job != nil {
			s.job("j", object{"resumeSessionId": "one", "respawnFlags": c.job})
		}
		if args, _, err := resumeArgs(s.owner); (err != nil) != (c.want == refused) || err == nil && strings.Join(args, " ") != c.want {
			t.Errorf("%s: %q, %v", title, args, err)
		}
	}
}

func TestAJobWithNoModeOfItsOwnRestartsInThatOfTheSettings(t *testing.T) {
	s := newWorld(t).start("one")
	s.owner.Address[keyMode] = "acceptEdits"
	s.job("j", object{"resumeSessionId": "one", "cwd": s.site.Dir})
	for mode, refused := range map[string]bool{"acceptEdits": false, bypassMode: true} {
		put(t, localSettings(s.site.Dir), marshal(t, object{"permissions": object{"defaultMode": mode}}))
		if _, _, err := resumeArgs(s.owner); (err != nil) != refused {
			t.Errorf("with %s in the settings: %v", mode, err)
		}
	}
}

func TestWithNoTmuxAConversationWithItsOwnSettingsIsNotRevived(t *testing.T) {
	s := newWorld(t).start("one", "--settings", "mine.json")
	recordLaunch(s.owner)
	t.Setenv("PATH", t.TempDir())
	if _, err := (Harness{}).Revive(s.site, s.owner); err == nil || !strings.Contains(err.Error(), "needs a terminal") {
		t.Errorf("got %v", err)
	}
}

func TestARevivalResumesWhereTheConversationWent(t *testing.T) {
	s := newWorld(t).start("one")
	s.handOver("two", time.Now())
	if args, _, err := resumeArgs(s.owner); !slices.Contains(args, "two") {
		t.Errorf("%q, %v", args, err)
	}
}

func TestARevivalRunsTheRecordedProgramWithoutTheCallersConversation(t *testing.T) {
	s := newWorld(t).start("one")
	s.enter()
	t.Setenv("PATH", t.TempDir())
	t.Setenv("CLAUDE_CODE_CHILD_SESSION", "1")
	t.Setenv("CLAUDE_CODE_USE_BEDROCK", "1")
	t.Setenv(configVar, "/the/callers")
	program := filepath.Join(t.TempDir(), "claude")
	s.owner.Address[keyProgram] = program
	if _, err := (Harness{}).Revive(s.site, s.owner); err == nil || !strings.Contains(err.Error(), program) {
		t.Errorf("a missing program gives %v", err)
	}

	put(t, program, "#!/bin/sh\necho \"$CLAUDE_PID$CLAUDE_CODE_SESSION_ID$CLAUDE_CODE_CHILD_SESSION|$CLAUDE_CODE_USE_BEDROCK|$CLAUDE_CONFIG_DIR|$PWD\"")
	for from, config := range map[string]string{"": "", configVar: s.config} {
		s.owner.Address[keyConfigFrom] = from
		cmd, err := Harness{}.Revive(s.site, s.owner)
		must(t, err)
		out, err := cmd.Output()
		if must(t, err); string(out) != "|1|"+config+"|"+s.site.Dir+"\n" {
			t.Errorf("the program saw %s", out)
		}
	}
}

func TestAConversationThatIsOpenElsewhereIsNotRevived(t *testing.T) {
	w := newWorld(t)
	dead, twin := w.start("one"), w.start("one")
	dead.kill()
	if err := ensureClosed(dead.owner); err == nil || !strings.Contains(err.Error(), "would start a copy") {
		t.Errorf("beside a live process: %v", err)
	}
	must(t, ensureClosed(twin.owner))
	if !files.Exists(statusFile(w.config, twin.owner.PID)) {
		t.Error("the status of a live process was removed")
	}
}

package claude

import (
	"fmt"
	"strings"
	"testing"
)

func TestARevivalRepeatsTheFlagsThatHoldNoSecret(t *testing.T) {
	const refused, secret = "refused", `{"env":{"A":"hunter2"}}`
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"--continue", "a prompt", "--permission-mode", "auto", "--dangerously-skip-permissions"}, ""},
		{[]string{"--model", "opus", "hunter2"}, "--model=opus"},
		{[]string{"--allowedTools", "Bash(git *)", "Edit", "--add-dir=../a", "hunter2"}, "--allowed-tools=Bash(git *) --allowed-tools=Edit --add-dir=../a"},
		{[]string{"--disallowedTools", "Bash", "--restricted", "--disallowed-tools=Edit"}, "--disallowed-tools=Bash --disallowed-tools=Edit --restricted"},
		{[]string{"--tools", ""}, "--tools="},
		{[]string{"--settings", "mine.json", "--agent", "ada"}, "--settings=mine.json --agent=ada"},
		{[]string{"--strict-mcp-config", "--mcp-config", "a.json", secret}, "--strict-mcp-config --mcp-config=a.json"},
		{[]string{"--allowedTools", "Bash(curl -H 'Bearer hunter2')", "Edit"}, "--allowed-tools=Edit"},
		{[]string{"--append-system-prompt", "--add-dir=/hunter2", "--", "--add-dir=/"}, ""},

		{[]string{"--settings", secret}, refused},
		{[]string{"--settings", "mine.json", "--settings=" + secret}, refused},
		{[]string{"--settings", "/dev/fd/63"}, refused},
		{[]string{"--disallowedTools", "Edit", "Bash(TOKEN=hunter2 *)"}, refused},
		{[]string{"--agents", secret, "--agent", "ada"}, refused},
		{[]string{"-p", "--input-format", "stream-json"}, refused},
	} {
		s := newWorld(t).start("one", c.args...)
		owner := s.decode(onStart, nil).From
		got := refused
		if args, _, err := resumeArgs(owner); err == nil {
			got = strings.TrimSpace(strings.TrimPrefix(strings.Join(args, " "), "--resume one --permission-mode manual"))
		}
		if got != c.want || strings.Contains(fmt.Sprint(owner.Address), "hunter2") {
			t.Errorf("%q gives %q, want %q; the address is %q", c.args, got, c.want, owner.Address)
		}
	}
}

func TestTheFlagsOfAJobOutlastItsRecord(t *testing.T) {
	s := newWorld(t).start("one", "bg-spare").set(object{"kind": backgroundKind, "jobId": "j"})
	s.job("j", object{"resumeSessionId": "one", "respawnFlags": []string{"--tools", "Read"}})
	owner := s.decode(onStart, nil).From
	s.job("j", object{})
	if args, inJob, err := resumeArgs(owner); err != nil || inJob || !args.Has("--tools") {
		t.Errorf("%q, %v, %v", args, inJob, err)
	}
}

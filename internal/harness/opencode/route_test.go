package opencode

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

func TestMailEndsInAReceiptOrIsWithdrawn(t *testing.T) {
	for _, c := range []struct {
		receipt, want string
		blocked       bool
	}{
		{receipt: `{}`},
		{receipt: `{"held":true}`, want: "just become busy", blocked: true},
		{receipt: `{"error":"no such session"}`, want: `refused the message: "no such session"`},
		{receipt: `{`, want: "read the plugin's receipt"},
		{want: "did not answer"},
	} {
		synctest.Test(t, func(t *testing.T) {
			box := mailbox{t.TempDir(), tick.Session{ID: id, PID: 7}}
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			sent := make(chan error)
			go func() { sent <- box.Send(ctx, wake.Message{Text: "hello"}) }()
			synctest.Wait()
			mails, _ := filepath.Glob(filepath.Join(box.spool, "7.*.mail"))
			if len(mails) != 1 {
				t.Fatalf("the mail is %q", mails)
			}
			if c.receipt != "" {
				must(t, os.Remove(mails[0]))
				must(t, os.WriteFile(mails[0]+".receipt", []byte(c.receipt), 0o600))
			}
			err := <-sent
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) || errors.As(err, new(*wake.BlockedError)) != c.blocked {
				t.Errorf("receipt %s gives %v", c.receipt, err)
			}
			if left, _ := os.ReadDir(box.spool); len(left) > 0 {
				t.Errorf("receipt %s leaves %v", c.receipt, left)
			}
		})
	}
}

package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// An inbox is the route through the socket on which a session receives messages
// from other sessions.
type inbox struct{ owner tick.Owner }

// A frame is one line on that socket. Nothing acknowledges it.
type frame struct {
	Type    string `json:"type"`
	Message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"message"`
	// Session makes any other conversation drop the frame.
	Session string `json:"session_id"`
}

func (inbox) Name() string { return inboxRoute }

func (r inbox) Send(ctx context.Context, m wake.Message) error {
	s, err := reachable(ctx, r.owner)
	if err != nil {
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", s.Socket)
	if err != nil {
		return fmt.Errorf("the inbox of %s: %w", r.owner.Session, err)
	}
	defer conn.Close()
	// A frozen process reads nothing, so a long message can block for ever.
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	f := frame{Type: "user", Session: r.owner.ID}
	f.Message.Role, f.Message.Content = "user", m.Text
	if err := json.NewEncoder(conn).Encode(f); err != nil {
		return fmt.Errorf("the inbox of %s: %w", r.owner.Session, cmp.Or(ctx.Err(), err))
	}
	linger(conn.(*net.UnixConn))
	return nil
}

// lingerTime is far longer than a process that is not frozen takes to read a frame.
const lingerTime = time.Second

// linger ends the message, and waits for the reader to hang up. Claude Code asks the kernel
// who has sent a frame, and macOS no longer knows once the sender has closed its end.
// The frame has left, so nothing here is a failure.
func linger(conn *net.UnixConn) {
	defer time.AfterFunc(lingerTime, func() { conn.Close() }).Stop()
	_ = conn.CloseWrite()
	_, _ = io.Copy(io.Discard, conn)
}

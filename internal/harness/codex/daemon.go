package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
)

var errNoDaemon = errors.New("the Codex daemon is not running")

// rpcTimeout keeps a frozen daemon from hanging a caller that has set no deadline.
const rpcTimeout = 10 * time.Second

// A daemon is a short-lived connection to the host that terminals share. It never
// subscribes to a thread, so it keeps no thread loaded and gets no approval
// requests.
type daemon struct {
	proc.Info
	ctx   context.Context // bounds every call
	conn  net.Conn
	ws    websocket
	calls int
	stop  func() bool
}

type object = map[string]any

// dial returns [errNoDaemon] if nothing listens.
func dial(ctx context.Context, h home) (*daemon, error) {
	// The socket is behind a symbolic link, whose own path may be too long to dial.
	conn, err := new(net.Dialer).DialContext(ctx, "unix", canonical(h.socket()))
	if err != nil {
		if !files.Exists(h.socket()) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
			err = errNoDaemon
		}
		return nil, err
	}
	d := &daemon{ctx: ctx, conn: conn}
	d.stop = context.AfterFunc(ctx, func() { conn.Close() })
	if err := d.handshake(); err != nil {
		d.close()
		return nil, fmt.Errorf("the Codex daemon at %s: %w", h.socket(), cmp.Or(ctx.Err(), err))
	}
	return d, nil
}

func (d *daemon) handshake() (err error) {
	if d.ws, err = upgrade(d.conn); err != nil {
		return err
	}
	hello := object{"clientInfo": object{"name": "heartbeat", "version": "1"}, "capabilities": object{"experimentalApi": true}}
	if err := d.call("initialize", hello, nil); err != nil {
		return err
	}
	if err := d.send(object{"method": "initialized"}); err != nil {
		return err
	}
	var self struct{ Process struct{ ID int } }
	if err := d.call("server/diagnostics", object{}, &self); err != nil {
		return err
	}
	d.Info, err = proc.Lookup(self.Process.ID)
	return err
}

// close sends a close frame first, or the daemon would log an error. It does
// nothing for a nil daemon.
func (d *daemon) close() {
	if d == nil {
		return
	}
	if d.calls > 0 && d.conn.SetDeadline(time.Now().Add(time.Second)) == nil {
		_ = d.ws.write(opClose, nil) // it may be gone already
	}
	d.stop()
	d.conn.Close()
}

func (d *daemon) send(message object) error {
	text, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return d.ws.write(opText, text)
}

// An rpcError is an error that the daemon replied with.
type rpcError struct{ Message string }

func (r *rpcError) Error() string { return fmt.Sprintf("refused with %.200q", r.Message) }

// call makes one JSON-RPC request, and ignores all messages but its reply.
func (d *daemon) call(method string, params object, result any) error {
	d.calls++
	err := d.send(object{"id": d.calls, "method": method, "params": params})
	for err == nil {
		var text []byte
		if text, err = d.ws.read(); err != nil {
			break
		}
		var reply struct {
			ID     int
			Method string
			Result json.RawMessage
			Error  *rpcError
		}
		switch {
		case json.Unmarshal(text, &reply) != nil, reply.ID != d.calls, reply.Method != "":
		case reply.Error != nil:
			err = reply.Error
		case result == nil:
			return nil
		default:
			if err = json.Unmarshal(reply.Result, result); err == nil {
				return nil
			}
		}
	}
	return fmt.Errorf("%s: %w", method, cmp.Or(d.ctx.Err(), err))
}

// loaded lists the ids of the threads that the daemon runs.
func (d *daemon) loaded() ([]string, error) {
	var list struct{ Data []string }
	err := d.call("thread/loaded/list", object{}, &list)
	return list.Data, err
}

// read describes a thread. Its status is [unloaded] if it has just gone.
func (d *daemon) read(id string) (thread, error) {
	var reply struct {
		Thread    thread
		ReadState struct{ FirstUnread any }
	}
	err := d.call("thread/read", object{"threadId": id}, &reply)
	if errors.As(err, new(*rpcError)) { // the daemon refuses to read an unloaded thread that has no log
		if ids, listErr := d.loaded(); listErr == nil && !slices.Contains(ids, id) {
			return thread{ID: id, Status: status{Type: unloaded}}, nil
		}
	}
	reply.Thread.unread = reply.ReadState.FirstUnread != nil
	return reply.Thread, err
}

// threads lists the loaded threads that a human can be in.
func (d *daemon) threads() ([]thread, error) {
	ids, err := d.loaded()
	if err != nil {
		return nil, err
	}
	var found []thread
	for _, id := range ids {
		t, err := d.read(id)
		if err != nil {
			return nil, err
		}
		if t.Status.Type != unloaded && t.interactive() {
			found = append(found, t)
		}
	}
	return found, nil
}

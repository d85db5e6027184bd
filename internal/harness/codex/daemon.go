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

	"github.com/heartbeat/heartbeat/internal/sys/proc"
)

var errNoDaemon = errors.New("the Codex daemon is not running")

// askLimit keeps a frozen daemon from hanging a caller that has set no limit.
const askLimit = 10 * time.Second

// A daemon is a short connection to the host that terminals share. It never
// subscribes to a thread, so it keeps none loaded and is asked no approval.
type daemon struct {
	proc.Info
	ctx    context.Context // bounds every call
	conn   net.Conn
	socket socket
	calls  int
	stop   func() bool
}

type object = map[string]any

// dial returns [errNoDaemon] if nothing listens.
func dial(ctx context.Context, h home) (*daemon, error) {
	// The link's own path may be too long for a socket.
	conn, err := new(net.Dialer).DialContext(ctx, "unix", canonical(h.socket()))
	if err != nil {
		if !exists(h.socket()) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
			err = errNoDaemon
		}
		return nil, err
	}
	d := &daemon{ctx: ctx, conn: conn}
	d.stop = context.AfterFunc(ctx, func() { conn.Close() })
	if err := d.greet(); err != nil {
		d.close()
		return nil, fmt.Errorf("the Codex daemon at %s: %w", h.socket(), cmp.Or(ctx.Err(), err))
	}
	return d, nil
}

func (d *daemon) greet() (err error) {
	if d.socket, err = upgrade(d.conn); err != nil {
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

// close says goodbye first, or the daemon logs an error. It takes a nil daemon.
func (d *daemon) close() {
	if d == nil {
		return
	}
	if d.calls > 0 && d.conn.SetDeadline(time.Now().Add(time.Second)) == nil {
		_ = d.socket.write(opClose, nil) // it may be gone already
	}
	d.stop()
	d.conn.Close()
}

func (d *daemon) send(message object) error {
	text, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return d.socket.write(opText, text)
}

// A refusal is an error that the daemon replied with.
type refusal struct{ Message string }

func (r *refusal) Error() string { return fmt.Sprintf("refused with %.200q", r.Message) }

// call makes one JSON-RPC request. Whatever else the daemon says is passed over.
func (d *daemon) call(method string, params object, result any) error {
	d.calls++
	err := d.send(object{"id": d.calls, "method": method, "params": params})
	for err == nil {
		var text []byte
		if text, err = d.socket.read(); err != nil {
			break
		}
		var reply struct {
			ID     int
			Method string
			Result json.RawMessage
			Error  *refusal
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
	if errors.As(err, new(*refusal)) { // a thread with no log is then unknown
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

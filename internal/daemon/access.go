package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/service/unit"
)

// A folderRequest asks a daemon to read an agent's folder. A service need not have the
// rights of the terminal that installed it, and macOS asks for them only at the first read.
// It names the agent and not the folder, since "~" is another place under sudo.
type folderRequest struct {
	Agent string `json:"read_folder_of"`
}

type folderReply struct {
	// Tried is not set by a watchdog that knows no such request.
	Tried   bool   `json:"tried"`
	Failure string `json:"failure"`
	Denied  bool   `json:"denied"`
}

// ServeFolders returns a [Config.Serve] that answers [ReadFolder], and leaves any
// other request to next, which may be nil.
func ServeFolders(registry *agent.Registry, next func(context.Context, json.RawMessage) any) func(context.Context, json.RawMessage) any {
	return func(ctx context.Context, raw json.RawMessage) any {
		var request folderRequest
		if json.Unmarshal(raw, &request) != nil || request.Agent == "" {
			if next == nil {
				return nil
			}
			return next(ctx, raw)
		}
		reply := folderReply{Tried: true}
		if err := readFolder(registry, request.Agent); err != nil {
			reply.Failure, reply.Denied = err.Error(), errors.Is(err, fs.ErrPermission)
		}
		return reply
	}
}

func readFolder(registry *agent.Registry, name string) error {
	a, err := registry.Open(name)
	if err != nil {
		return err
	}
	folder, err := os.Open(a.Settings.Dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if _, err := folder.Readdirnames(1); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// ReadFolder has a daemon read an agent's folder, in its own process and beside its loop.
// It waits for as long as ctx lets it, since a human may have to click.
func ReadFolder(ctx context.Context, h home.Dir, r unit.Daemon, name string) error {
	conn, state := Dial(ctx, h, r)
	if conn == nil {
		return fault.New("`%s run` is %s", r, state).Try("run `watchdog restart`")
	}
	defer conn.Close()

	denied, waiting := "let the service's account read it", "check the disk that holds it"
	if runtime.GOOS == "darwin" {
		denied = "allow it in System Settings > Privacy & Security > Files & Folders, or move the folder"
		waiting = "click Allow if the Mac's screen asks, or move the folder"
	}
	var reply folderReply
	switch err := conn.Call(ctx, folderRequest{name}, &reply); {
	case err != nil && ctx.Err() != nil:
		return fault.New("`%s run` is still waiting to read the folder", r).Try("%s", waiting)
	case err != nil, !reply.Tried:
		return fault.New("`%s run` did not try to read the folder, and may be %s", r, Outdated).Try("run `watchdog restart`")
	case reply.Denied:
		return fault.New("`%s run` may not read the folder: %s", r, reply.Failure).Try("%s", denied)
	case reply.Failure != "":
		return fault.New("`%s run` cannot read the folder: %s", r, reply.Failure).Try("put it back, or correct dir in the agent's file")
	}
	return nil
}

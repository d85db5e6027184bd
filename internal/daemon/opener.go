package daemon

import (
	"context"
	"os"
	"sync"
	"time"
)

// openLimit is how long a path may take to open. A disk that must spin up can need seconds.
const openLimit = 5 * time.Second

// An opener finds the paths whose opening blocks, as it does on macOS until someone
// answers a privacy prompt. Nothing can cancel that call, so it is made aside, and
// only once for a path however many steps ask.
type opener struct {
	open func(path string)

	mu    sync.Mutex
	tries map[string]context.Context // by path: each ends with its call, or at openLimit
}

func newOpener(open func(path string)) *opener {
	return &opener{open: open, tries: map[string]context.Context{}}
}

// openAndClose only takes the time that opening takes. An error is for the path's reader to report.
func openAndClose(path string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return // opening a pipe or a device could disturb it
	}
	if file, err := os.Open(path); err == nil {
		_ = file.Close()
	}
}

// blocked returns the first of the paths that is not known to open, or "". It waits for none
// that has outlasted openLimit already, and no longer than ctx lasts.
func (o *opener) blocked(ctx context.Context, paths []string) string {
	for _, path := range paths {
		try := o.try(path)
		select {
		case <-try.Done():
		case <-ctx.Done():
		}
		if try.Err() != context.Canceled {
			return path
		}
	}
	return ""
}

func (o *opener) try(path string) context.Context {
	o.mu.Lock()
	defer o.mu.Unlock()
	if try, underWay := o.tries[path]; underWay {
		return try
	}
	try, opened := context.WithTimeout(context.Background(), openLimit)
	o.tries[path] = try
	go func() {
		defer opened()
		o.open(path)
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.tries, path)
	}()
	return try
}

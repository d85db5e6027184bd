package watchdog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// farewell tells the human that both daemons are ending because the home folder has
// gone. The outbox went with it, so each channel gets one try. No step is running by now.
func (m *machine) farewell(ctx context.Context, w *Watchdog, cause error) {
	var everyone alert.Channels
	commands := map[string]alert.Channels{}
	for _, memory := range w.agents {
		own := memory.channels
		if own.Notify == nil {
			own.Notify = m.settings.Load().Channels()
		}
		everyone.Notify = append(everyone.Notify, own.Notify...)
		if own.Notify = nil; own.OnAlert != nil {
			commands[fmt.Sprintf("%q %q", own.Dir, own.OnAlert)] = own
		}
	}
	slices.Sort(everyone.Notify)
	everyone.Notify = slices.Compact(everyone.Notify)

	last := alert.Alert{Kind: alert.Notice, Reason: alert.HomeGone, Detail: fault.Sentence(cause)}
	var tries sync.WaitGroup
	for _, channels := range append(slices.Collect(maps.Values(commands)), everyone) {
		tries.Go(func() {
			for _, r := range channels.Send(ctx, last) {
				m.log.Err(r.Err).Str("channel", r.Channel).Msg("a last alert was tried")
			}
		})
	}
	tries.Wait()
}

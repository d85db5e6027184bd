package alert

import (
	"fmt"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/tick"
)

// maxReply is within the 4,096 bytes at which ntfy and Telegram stop showing a message.
const maxReply = 3800

func (a Alert) replyTitle() string {
	switch {
	case a.Source == inbox.Report:
		return a.Agent + " has its daily report"
	case a.Source == tick.FollowUp && config.IsMessageID(a.Job):
		return a.Agent + " has more on a message"
	case a.Source == tick.FollowUp && a.Job != "":
		return a.Agent + " has more on " + a.Job
	case a.Source != tick.Job:
		return a.Agent + " says"
	case config.IsMessageID(a.Job):
		return a.Agent + " has answered a message"
	}
	return a.Agent + " has run " + a.Job
}

// replyBody keeps the lines of a reply. With the title, it fits in size bytes.
func (a Alert) replyBody(size int) string {
	text, footer := unmention(plain.Lines(a.Detail)), "\n"+facts(a.Agent+" on "+host(), a.when())
	if room := size - len(a.Title()+"\n"+footer); len(text) > room {
		more := installed.Spell(fmt.Sprintf("\n[`watchdog log %s --replies` has the rest]", a.Agent))
		text = cut(text, max(0, room-len(ellipsis+more))) + more
	}
	return text + footer
}

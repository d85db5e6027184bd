package web

import (
	"strings"
	"testing"
)

func TestAnAgentsPageShowsItsDayAndRepliesOnlyWhereAllowed(t *testing.T) {
	t.Parallel()
	const reply = `Your flight is <u>cancelled</u><img src=x onerror="alert(1)">`
	b, m := newBrowser(t), newMachine(t, anyPort)
	m.Write("reply", reply+"\n"+strings.Repeat("w", 300))
	m.Must("heartbeat", "add", "ada", "--", "sh", "-c", `heartbeat tick ada --reply reply --failed "$(cat failure)"`)
	m.Must("heartbeat", "job", "add", "triage", "--cron", "0 0 29 2 *", "--text", "Sort the mail.")
	m.Must("heartbeat", "job", "run", "triage", "--wait")
	m.Write("failure", "too-long")
	m.Must("heartbeat", "send", "A secret question")
	m.Must("heartbeat", "send", "Check in", "--at", "2h")

	const rows = `[...document.querySelectorAll("#day li p")].map(p => p.innerText.replace(/m-\w+/, "message").split(/\s+/).join(" ")).join()`
	b.open(m.page().JoinPath("agents", "ada").String(), 320, "light")
	b.check("each run has its outcome", rows+` === "message failed too-long,triage answered"`)
	b.check("the card has the jobs and the inbox", `/triage is due in .*1 reminder/s.test(document.querySelector(".work").innerText)`)
	b.check("no text is given away", `!/flight|secret|Check in/.test(document.documentElement.outerHTML)`)
	_, metrics := get(m.page().JoinPath("metrics").String())
	for _, sample := range []string{
		`job_last_timestamp_seconds{agent="ada",name="triage",outcome="answered"} `, `job_trouble{agent="ada",name="triage"} 0`,
		`job_next_timestamp_seconds{agent="ada",name="triage"} `, `agent_inbox_reminders{agent="ada"} 1`, `agent_attention{agent="ada"} 1`,
	} {
		if !strings.Contains(metrics, "\nheartbeat_"+sample) {
			t.Errorf("no %s in\n%s", sample, metrics)
		}
	}

	m.put("config.toml", anyPort+"show_replies = true")
	m.Eventually("the page to be served anew", func() bool {
		_, body := get(m.page().JoinPath("agents", "ada").String())
		return strings.Contains(body, "flight")
	})
	b.open(m.page().JoinPath("agents", "ada").String(), 320, "dark")
	b.waitFor(reply)
	b.check("a reply stays text", `!document.querySelector("main img, main u")`)
	b.check("it fits", `document.documentElement.scrollWidth <= innerWidth`)
}

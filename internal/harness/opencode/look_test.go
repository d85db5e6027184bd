package opencode

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

func TestLookNamesWhatKeepsABeatOut(t *testing.T) {
	for _, c := range []struct {
		name, members, route string
		activity             tick.Activity
		reason               tick.Reason
	}{
		{"idle", showing(""), "", tick.Idle, ""},
		{"a turn", showing(`"since":1`), "", tick.Working, ""},
		{"a dialog", showing(`"since":1,"dialogs":["per_1"]`), "", tick.Obstructed, tick.Dialog},
		{"after /undo", showing(`"undone":true`), "", tick.Obstructed, undone},
		{"the start screen", `"role":"terminal","shown":""`, "", tick.Obstructed, offScreen},
		{"another session", `"role":"terminal","shown":"ses_two"`, "", tick.Obstructed, offScreen},
		{"no screen half", `"role":"terminal"`, "", tick.Obstructed, pluginMissing},
		{"a server", `"role":"server"`, "", tick.Idle, ""},
		{"a server, by tmux", `"role":"server"`, "tmux", tick.Obstructed, tick.NoRoute},
		{"a newer plugin", `"format":2`, "", tick.Unseen, tick.Unreadable},
		{"a reused pid", `"started":"earlier"`, "", tick.Unseen, pluginMissing},
	} {
		t.Run(c.name, func(t *testing.T) {
			site := newSite(t)
			site.Route = c.route
			owner := process(t, site, c.members).owner(id)
			if got := (Harness{}).Look(t.Context(), site, owner); got.Activity != c.activity || got.Reason != c.reason {
				t.Errorf("got %+v", got)
			}
			if _, err := (Harness{}).Route(t.Context(), site, owner); (err == nil) != (c.activity == tick.Idle) {
				t.Errorf("the route's error is %v", err)
			}
		})
	}
}

func TestADamagedReportIsNeverIdle(t *testing.T) {
	site := newSite(t)
	owner := process(t, site, showing("")).owner(id)
	must(t, os.WriteFile(reportPath(site, owner.PID), []byte(`{"format":1,`), 0o600))
	if got := (Harness{}).Look(t.Context(), site, owner); got.Activity != tick.Unseen {
		t.Errorf("got %+v", got)
	}
}

func TestATurnInAnotherProcessIsWork(t *testing.T) {
	site := newSite(t)
	owner := process(t, site, showing("")).owner(id)
	process(t, site, fmt.Sprintf(`"role":"one-shot","sessions":{%q:{"since":1000,"used":true}}`, id))
	if got := (Harness{}).Look(t.Context(), site, owner); got.Activity != tick.Working || !got.Since.Equal(time.Unix(1, 0)) {
		t.Errorf("got %+v", got)
	}
	if live, _ := (Harness{}).Conversations(t.Context(), site); len(live) != 1 || live[0].Session != owner.Session {
		t.Errorf("the conversations are %+v", live)
	}
}

func TestOnlyAServedConversationMovesToANewServer(t *testing.T) {
	site := newSite(t)
	next := process(t, site, `"role":"server"`)
	for was, moves := range map[role]bool{server: true, terminal: false} {
		ended := report{PID: next.PID, Started: "earlier", Role: was}.owner(id)
		got := Harness{}.Look(t.Context(), site, ended)
		if got.Activity != tick.Absent || (got.MovedTo != nil) != moves || moves && got.MovedTo.Session != next.owner(id).Session {
			t.Errorf("from a %s: %+v", was, got)
		}
	}
}

func TestASessionNamedByHandIsFoundInItsTerminal(t *testing.T) {
	site := newSite(t)
	process(t, site, `"role":"server"`)
	shown := process(t, site, showing(""))
	if got := (Harness{}).Look(t.Context(), site, tick.Owner{Session: tick.Session{ID: id}}); got.MovedTo == nil || got.MovedTo.PID != shown.PID {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyALongWaitForARetryIsAFailure(t *testing.T) {
	now := time.UnixMilli(1_000_000)
	for members, want := range map[string]tick.Reason{
		``: "",
		`"since":1,"retry":{"next":1002000,"message":"Too Many Requests"}`: "",
		`"since":1,"retry":{"next":9000000,"message":"Too Many Requests"}`: tick.RateLimit,
		`"since":1,"retry":{"next":9000000,"message":"Overloaded"}`:        tick.ServerError,
	} {
		r, err := parseReport([]byte(`{"format":1,` + showing(members) + `}`))
		must(t, err)
		var got tick.Reason
		if failure := r.Sessions[id].failure(now); failure != nil {
			got = failure.Reason
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", members, got, want)
		}
	}
}

func FuzzAReportLetsABeatInOnlyOnScreen(f *testing.F) {
	f.Add([]byte(`{"format":1,` + showing(`"since":1,"dialogs":["a"],"retry":{"next":5}`) + `}`))
	f.Add([]byte(`{"format":1,` + showing("") + `}`))
	f.Add([]byte(`{"format":1,"shown":null,"sessions":null}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := parseReport(data)
		if err != nil {
			return
		}
		r.Sessions[id].failure(time.Unix(0, 0))
		if r.presence(id).Activity == tick.Idle && r.Role != server && *r.Shown != id {
			t.Errorf("idle, with %q on screen", *r.Shown)
		}
	})
}

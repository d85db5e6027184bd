package status

import (
	"slices"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/status/statustest"
	"github.com/heartbeat/heartbeat/tick"
)

func collect(t *testing.T, h statustest.Home) Report {
	t.Helper()
	r, err := Collect(t.Context(), h.Registry, "")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTheStripTellsTheDay(t *testing.T) {
	const hour = time.Hour
	for name, c := range map[string]struct {
		story func(*statustest.Story)
		want  string
	}{
		"steady":      {func(s *statustest.Story) { s.Beats(0) }, "########################"},
		"slept":       {func(s *statustest.Story) { s.Beats(20 * hour).Sleeps(13 * hour).Beats(0) }, "####zzzzzz##############"},
		"paused":      {func(s *statustest.Story) { s.Beats(6 * hour).Pauses() }, "##################______"},
		"long pause":  {func(s *statustest.Story) { s.Beats(25 * hour).Pauses() }, "________________________"},
		"recovered":   {func(s *statustest.Story) { s.Beats(8 * hour).Loses(5 * hour).Recovers().Beats(0) }, "################xx+#####"},
		"lost":        {func(s *statustest.Story) { s.Beats(4 * hour).Loses(0) }, "####################xxxx"},
		"unwatched":   {func(s *statustest.Story) { s.Beats(4 * hour) }, "####################.xxx"},
		"failing":     {func(s *statustest.Story) { s.Beats(2*hour).Fails(tick.Auth, "401") }, "######################++"},
		"never began": {func(*statustest.Story) {}, "xxxxxxxxxxxxxxxxxxxxxxxx"},
	} {
		t.Run(name, func(t *testing.T) {
			h := statustest.New(t)
			c.story(h.Add("ada", "one", 26*hour))
			p := newPrinter(Style{})
			if p.strip(collect(t, h).Agents[0].Strip[:]); p.text.String() != c.want {
				t.Errorf("got  %s\nwant %s", p.text.String(), c.want)
			}
		})
	}
}

func TestThePageIsReportedOnlyWhileTheWatchdogRuns(t *testing.T) {
	h := statustest.New(t)
	publish := func(p Page) Report {
		if err := p.Publish(h.Home); err != nil {
			t.Fatal(err)
		}
		return collect(t, h)
	}
	if r := publish(Page{URL: "http://localhost:1/"}); r.Page != "" {
		t.Errorf("a dead watchdog has the page %q", r.Page)
	}
	h.Idle()
	if r := collect(t, h); r.Page != "http://localhost:1/" {
		t.Errorf("the page is %q", r.Page)
	}
	if r := publish(Page{Fault: "in use"}); !slices.Contains(r.Warnings, tick.Problem{Reason: NoPage, Detail: "in use"}) {
		t.Errorf("the warnings are %v", r.Warnings)
	}
	if r := publish(Page{}); r.Page != "" || len(r.Warnings) > 0 {
		t.Errorf("with no page: %+v", r)
	}
}

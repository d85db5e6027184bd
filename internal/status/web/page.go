package web

import (
	"bytes"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	// perPage bounds the journals that one request reads, whatever the fleet.
	perPage = 20
	// lastEvents is the length of the list on an agent's own page.
	lastEvents = 16
)

// A view is what the template shows.
type view struct {
	status.Report
	Machine, Title string
	Tone           status.Tone
	Notes          status.Warnings
	Query          url.Values
	Windows        []link
	Cards          []card

	// For the overview.
	Filters        []link
	Range          string
	Previous, Next string
	Unfiltered     string

	// For one agent, which is nil if there is none of that name.
	Back     string // to its place in the overview
	Agent    *status.Agent
	NextStep string
	Events   []journal.Entry // of which the details, being outside text, are not shown
	Runs     []runRow
	// MoreRuns is set if the day had more than are shown.
	MoreRuns, ShowReplies bool
}

type link struct {
	Text, URL string
	Current   bool
}

// A card is one agent with its charts.
type card struct {
	*status.Agent
	Timeline timeline
	Days     []day
	Sessions *status.Sessions
	// URL carries the overview's query to the agent's page, and so back again.
	URL string
	// Own holds the warnings that are not said for many agents at once.
	Own []tick.Problem
}

func helpers() template.FuncMap {
	return template.FuncMap{
		"relative": status.Relative, "clock": status.Clock, "compact": status.Compact, "anchor": anchor, "event": eventName,
		"heartbeat": func() string { return installed.Name(unit.Heartbeat) },
		// code splits a sentence at its backticks, so that odd pieces are commands.
		"code": func(text string) []string { return strings.Split(text, "`") },
		"odd":  func(i int) bool { return i%2 == 1 },
	}
}

func newView(r *http.Request, report status.Report) *view {
	v := &view{Report: report, Query: r.URL.Query(), Notes: report.Warnings}
	v.Machine, _ = os.Hostname() // only an ornament
	for _, m := range report.Machines {
		if m.Here {
			v.Machine = m.Name
		}
	}
	for _, w := range windows() {
		v.Windows = append(v.Windows, link{w.name, v.with("span", w.name), w == v.window()})
	}
	return v
}

func (v *view) window() window {
	all := windows()
	if i := slices.IndexFunc(all, func(w window) bool { return w.name == v.Query.Get("span") }); i >= 0 {
		return all[i]
	}
	return all[1]
}

// with returns a link to this page with some parameters changed. They are given
// as names and values in turn, and "" removes one.
func (v *view) with(pairs ...string) string {
	query := maps.Clone(v.Query)
	for pair := range slices.Chunk(pairs, 2) {
		if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return "?" + query.Encode()
}

// at returns a link to another page with this one's query.
func (v *view) at(path string) string {
	if len(v.Query) == 0 {
		return path
	}
	return path + "?" + v.Query.Encode()
}

// anchor returns the id of an agent's card.
func anchor(name string) string { return "agent-" + url.PathEscape(name) }

func (s *site) addCard(v *view, a *status.Agent, shared status.Warnings) {
	h := readHistory(journal.Log{Dir: s.registry.Home.State(a.Name)}, a, v.Time.Time, v.window())
	v.Cards = append(v.Cards, card{
		Agent: a, Timeline: h.timeline(), Days: h.days.chart(), Sessions: &h.sessions,
		URL: v.at("/agents/" + url.PathEscape(a.Name)), Own: slices.DeleteFunc(slices.Clone(a.Warnings), shared.Covers),
	})
}

func (s *site) serveOverview(w http.ResponseWriter, r *http.Request, report status.Report) {
	v := newView(r, report)
	v.Title, v.Tone = report.Headline()
	agents := report.TroubleFirst()
	shared := status.Shared(agents)
	v.Notes = slices.Concat(v.Notes, shared)
	for _, a := range v.paginate(v.filter(agents)) {
		s.addCard(v, a, shared)
	}
	s.render(w, http.StatusOK, v)
}

// filter returns the agents that the query asks for, and offers each verdict among them.
func (v *view) filter(agents []*status.Agent) []*status.Agent {
	name, verdict := strings.ToLower(strings.TrimSpace(v.Query.Get("q"))), tick.Verdict(v.Query.Get("verdict"))
	agents = slices.DeleteFunc(agents, func(a *status.Agent) bool { return !strings.Contains(strings.ToLower(a.Name), name) })
	counts := map[tick.Verdict]int{}
	for _, a := range agents {
		counts[a.Verdict]++
	}
	v.Filters = []link{{"all " + strconv.Itoa(len(agents)), v.with("verdict", "", "page", ""), verdict == ""}}
	v.Unfiltered = v.with("q", "", "verdict", "", "page", "")
	for _, each := range status.Verdicts() {
		if n := counts[each]; n > 0 || each == verdict {
			v.Filters = append(v.Filters, link{strconv.Itoa(n) + " " + string(each), v.with("verdict", string(each), "page", ""), each == verdict})
		}
	}
	return slices.DeleteFunc(agents, func(a *status.Agent) bool { return verdict != "" && a.Verdict != verdict })
}

func (v *view) paginate(agents []*status.Agent) []*status.Agent {
	pages := (len(agents) + perPage - 1) / perPage
	if pages <= 1 {
		return agents
	}
	page, _ := strconv.Atoi(v.Query.Get("page")) // anything else is the first
	page = min(max(page, 1), pages)
	from, to := (page-1)*perPage, min(page*perPage, len(agents))
	v.Range = strconv.Itoa(from+1) + " to " + strconv.Itoa(to) + " of " + strconv.Itoa(len(agents))
	if page > 1 {
		v.Previous = v.with("page", strconv.Itoa(page-1))
	}
	if page < pages {
		v.Next = v.with("page", strconv.Itoa(page+1))
	}
	return agents[from:to]
}

func (s *site) serveAgent(w http.ResponseWriter, r *http.Request, report status.Report) {
	v, name := newView(r, report), r.PathValue("name")
	v.Back = v.at("/") + "#" + anchor(name)
	i := slices.IndexFunc(report.Agents, func(a status.Agent) bool { return a.Name == name })
	if i < 0 {
		v.Title, v.Tone = "There is no agent named "+name, status.Neutral
		s.render(w, http.StatusNotFound, v)
		return
	}
	a := &report.Agents[i]
	v.Agent, v.Title, v.Tone, v.NextStep = a, a.Name+" is "+string(a.Verdict), a.Tone(), report.NextStep(a)
	if a.Attention && !a.Down() {
		v.Title += ", and needs attention"
	}
	v.Events, _ = journal.Log{Dir: s.registry.Home.State(a.Name)}.Last(lastEvents) // what can be read is shown
	slices.Reverse(v.Events)
	if files, err := s.registry.Bare(a.Name); err == nil {
		v.ShowReplies = s.showReplies
		v.Runs, v.MoreRuns = readRuns(files.Results(), v.Time.Time, s.showReplies)
	}
	s.addCard(v, a, nil)
	for _, e := range v.Events { // which may be older than the charts
		v.Cards[0].Sessions.Add(e.Session)
	}
	s.render(w, http.StatusOK, v)
}

func (s *site) render(w http.ResponseWriter, code int, v *view) {
	var page bytes.Buffer
	if err := s.page.Execute(&page, v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = page.WriteTo(w) // it fails only if the visitor has left
}

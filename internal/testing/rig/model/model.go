// Package model is a mock language model on loopback. It records what a harness
// asks, and answers as the test has scripted, in the harness's [Dialect].
package model

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// A Model answers "ok 1", "ok 2" and so on until it is told otherwise.
type Model struct {
	URL string

	tb      testing.TB
	dialect Dialect

	mu       sync.Mutex
	requests []Request // without side calls
	replies  int
	text     string
	empty    bool
	usage    Usage
	failure  func() Failure
	calls    []scriptedCall
	looping  *Call
	held     chan struct{}
	spared   int // how many more requests are answered before held applies
}

type scriptedCall struct {
	match string
	call  Call
	loops bool
}

// A Failure is an error response.
type Failure struct {
	Status int
	Header map[string]string
	Body   any // is sent as JSON; nil for the dialect's own
}

// DefaultUsage is what each reply costs until [Model.SetUsage].
func DefaultUsage() Usage { return Usage{Input: 100, Cached: 1000, Output: 10} }

// Start serves a model until the test ends.
func Start(tb testing.TB, dialect Dialect) *Model {
	tb.Helper()
	return StartOn(tb, dialect, 0)
}

// StartOn is [Start] on a given port, for a program that outlives the test.
func StartOn(tb testing.TB, dialect Dialect, port int) *Model {
	tb.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		tb.Fatal(err)
	}
	m := &Model{tb: tb, dialect: dialect, usage: DefaultUsage()}
	m.Recover()
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(m.serve)}}
	server.Start()
	m.URL = server.URL
	tb.Cleanup(func() {
		server.CloseClientConnections()
		m.Release()
		server.Close()
		if tb.Failed() {
			for i, r := range m.Requests() {
				prompt := r.Prompt()
				tb.Logf("prompt %d to the model ends: %q", i+1, prompt[max(0, len(prompt)-400):])
			}
		}
	})
	return m
}

// Answer sets the text of every later reply.
func (m *Model) Answer(text string) { m.locked(func() { m.text, m.empty = text, false }) }

// AnswerNothing makes every later reply empty, until [Model.Answer].
func (m *Model) AnswerNothing() { m.locked(func() { m.empty = true }) }

// SetUsage sets the token counts of every later reply.
func (m *Model) SetUsage(u Usage) { m.locked(func() { m.usage = u }) }

// CallOnce answers the next prompt that contains match by calling a tool.
func (m *Model) CallOnce(match, tool string, input map[string]any) {
	m.locked(func() { m.calls = append(m.calls, scriptedCall{match: match, call: Call{tool, input}}) })
}

// Loop answers the next prompt that contains match by calling a tool, and every
// request after it with the same call, until [Model.EndLoop].
func (m *Model) Loop(match, tool string, input map[string]any) {
	m.locked(func() { m.calls = append(m.calls, scriptedCall{match: match, call: Call{tool, input}, loops: true}) })
}

// EndLoop ends the loop that is under way.
func (m *Model) EndLoop() { m.locked(func() { m.looping = nil }) }

// CallTouch scripts one call of a shell tool, with a command under key in its
// input that creates a new file in dir. It returns the prompt that causes the
// call, and the file.
func (m *Model) CallTouch(dir, tool, key string, input map[string]any) (prompt, file string) {
	name := fmt.Sprint("approved-", len(m.Requests()))
	prompt, file = "please create "+name, filepath.Join(dir, name)
	input[key] = "touch " + file
	m.CallOnce(prompt, tool, input)
	return prompt, file
}

// Fail answers with an HTTP status until [Model.Recover].
func (m *Model) Fail(status int) { m.FailWith(Failure{Status: status}) }

// FailWith answers with f until [Model.Recover].
func (m *Model) FailWith(f Failure) { m.FailBy(func() Failure { return f }) }

// FailBy is [Model.FailWith] for a failure that changes. The zero Failure is none.
func (m *Model) FailBy(current func() Failure) { m.locked(func() { m.failure = current }) }

// Recover ends the failures.
func (m *Model) Recover() { m.Fail(0) }

// Hold records requests but keeps their replies back until [Model.Release].
// To the harness, the call hangs.
func (m *Model) Hold() { m.HoldAfter(0) }

// HoldAfter answers n more requests, and then acts as [Model.Hold].
func (m *Model) HoldAfter(n int) {
	m.locked(func() {
		m.spared = n
		if m.held == nil {
			m.held = make(chan struct{})
		}
	})
}

// Release undoes [Model.Hold], and lets the waiting replies go.
func (m *Model) Release() {
	m.locked(func() {
		if m.held != nil {
			close(m.held)
			m.held = nil
		}
	})
}

// Requests returns the requests so far, oldest first, without side calls.
func (m *Model) Requests() (requests []Request) {
	m.locked(func() { requests = slices.Clone(m.requests) })
	return requests
}

// Prompted returns the requests whose prompt contains text.
func (m *Model) Prompted(text string) []Request {
	return slices.DeleteFunc(m.Requests(), func(r Request) bool { return !strings.Contains(r.Prompt(), text) })
}

// WaitPrompt waits for a prompt that contains text, and returns the first.
func (m *Model) WaitPrompt(text string) Request {
	m.tb.Helper()
	rig.Eventually(m.tb, fmt.Sprintf("%.80q to reach the model", text), func() bool { return len(m.Prompted(text)) > 0 })
	return m.Prompted(text)[0]
}

func (m *Model) serve(w http.ResponseWriter, call *http.Request) {
	body, err := io.ReadAll(call.Body)
	if err != nil {
		return // the harness hung up
	}
	r := Request{Method: call.Method, Path: call.URL.Path, Body: body}
	if err := m.dialect.Decode(&r); err != nil {
		m.tb.Errorf("mock model: %s %s: %v", r.Method, r.Path, err)
		m.dialect.Fail(w, http.StatusBadRequest)
		return
	}
	if held := m.record(r); held != nil {
		select {
		case <-held:
		case <-call.Context().Done():
			return
		}
	}
	reply, failure := m.script(r)
	for name, value := range failure.Header {
		w.Header().Set(name, value)
	}
	switch {
	case failure.Status == 0:
		m.dialect.Answer(w, r, reply)
	case failure.Body == nil:
		m.dialect.Fail(w, failure.Status)
	default:
		WriteJSON(w, failure.Status, failure.Body)
	}
}

// record notes a request, and returns what its reply must wait for, if anything.
func (m *Model) record(r Request) <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.Side {
		return nil
	}
	m.requests = append(m.requests, r)
	if m.spared > 0 {
		m.spared--
		return nil
	}
	return m.held
}

// script returns the reply to r, or how it fails.
func (m *Model) script(r Request) (Reply, Failure) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies++
	if r.Side {
		return Reply{N: m.replies, Text: "mock", Usage: Usage{Input: 1, Output: 1}}, Failure{}
	}
	if f := m.failure(); f.Status != 0 {
		return Reply{}, f
	}
	reply := Reply{N: m.replies, Call: m.looping, Usage: m.usage}
	if !m.empty {
		reply.Text = cmp.Or(m.text, fmt.Sprintf("ok %d", len(m.requests)))
	}
	for i, scripted := range m.calls {
		if strings.Contains(r.Prompt(), scripted.match) {
			reply.Call = &scripted.call
			if scripted.loops {
				m.looping = reply.Call
			}
			m.calls = slices.Delete(m.calls, i, i+1)
			break
		}
	}
	return reply, Failure{}
}

func (m *Model) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

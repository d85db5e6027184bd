package opencodetest

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// A Server is one `opencode serve`, on loopback.
type Server struct {
	*rig.Process
	url, password string
	sandbox       *rig.Sandbox
}

// Serve starts a server in the sandbox's Work folder. No other program of the
// sandbox is given its password.
func (o *OpenCode) Serve(password string) *Server {
	o.sandbox.TB().Helper()
	cmd := o.sandbox.Command("opencode", "serve", "--hostname", "127.0.0.1", "--port", "0")
	cmd.Env = append(cmd.Env, "OPENCODE_SERVER_PASSWORD="+password)
	s := &Server{Process: o.sandbox.StartCommand(cmd), password: password, sandbox: o.sandbox}
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+\n`)
	o.sandbox.Eventually("opencode to listen", func() bool {
		s.url = strings.TrimSpace(address.FindString(s.Output()))
		return s.url != ""
	})
	return s
}

// Call makes a request that has to succeed, and returns the id in its answer, if any.
func (s *Server) Call(method, path, body string) (id string) {
	tb := s.sandbox.TB()
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		tb.Fatal(err)
	}
	request.SetBasicAuth("opencode", s.password)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: rig.Patience}).Do(request)
	if err != nil {
		tb.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		tb.Fatalf("%s %s: %s: %s %v", method, path, response.Status, text, err)
	}
	var answer struct{ ID string }
	_ = json.Unmarshal(text, &answer) // many answers are no object
	return answer.ID
}

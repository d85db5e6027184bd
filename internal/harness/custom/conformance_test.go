package custom_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/harness/custom"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestMain(m *testing.M) { rig.Main(m) }

const deliver = "cat >new.$$ && mv new.$$ inbox/"

// askScript prints the model's response, and fails if that does.
const askScript = `#!/bin/sh
said=$(%s --silent --fail-with-body --data-binary @- %s)
status=$?
[ $status = 0 ] && printf '%%s\n' "$said" || echo "$said" | tr -d '"'
exit $status
`

// The agent is the example in the manual.
func TestConformance(t *testing.T) {
	page, err := os.ReadFile("../../../docs/harnesses/adding.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), "heartbeat add brian -- sh -c '"+deliver+"'") {
		t.Fatal("the manual gives another deliver command")
	}
	_, loop, _ := strings.Cut(string(page), "```sh\n")
	loop, _, _ = strings.Cut(loop, "```")

	conformance.Run(t, custom.Harness{}, func(s *rig.Sandbox) conformance.Driver {
		m := model.Start(t, plain{})
		ask := s.Write("ask", fmt.Sprintf(askScript, s.Tool("curl"), m.URL))
		if err := os.Chmod(ask, 0o700); err != nil {
			t.Fatal(err)
		}
		p := s.Start("sh", s.Write("loop.sh", loop))
		s.Eventually("the loop to start", func() bool { return s.Exists("inbox") })
		return driver{p, m}
	})
}

type driver struct {
	*rig.Process
	model *model.Model
}

func (d driver) Model() *model.Model { return d.model }
func (driver) AddArgs() []string     { return []string{"--", "sh", "-c", deliver} }
func (driver) Files() []string       { return nil }
func (driver) Connect(string) string { return "loop" }

func (driver) LimitLength() time.Duration { return 10 * time.Second }

func (driver) Limit(lifts time.Time) model.Failure {
	return model.Failure{Status: http.StatusTooManyRequests, Body: lifts}
}

// plain is a model whose requests and replies are bare text.
type plain struct{}

func (plain) Decode(r *model.Request) error {
	r.Messages = []model.Message{{Role: model.User, Text: string(r.Body)}}
	return nil
}

func (plain) Answer(w http.ResponseWriter, _ model.Request, reply model.Reply) {
	fmt.Fprint(w, reply.Text)
}

func (plain) Fail(w http.ResponseWriter, status int) { w.WriteHeader(status) }

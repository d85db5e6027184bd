package custom_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/harness/custom"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestMain(m *testing.M) { rig.Main(m) }

const deliver = "cat >new.$$ && mv new.$$ inbox/"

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
		ask := s.Write("ask", "#!/bin/sh\nexec "+s.Tool("curl")+" --silent --fail --data-binary @- "+m.URL+"\n")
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

// plain is a model whose requests and replies are bare text.
type plain struct{}

func (plain) Decode(r *model.Request) error {
	r.Messages = []model.Message{{Role: model.User, Text: string(r.Body)}}
	return nil
}

func (plain) Answer(w http.ResponseWriter, _ model.Request, reply model.Reply) {
	model.WriteJSON(w, http.StatusOK, reply.Text)
}

func (plain) Fail(w http.ResponseWriter, status int) { w.WriteHeader(status) }

package acp

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// describe returns what a program said of an error. The cause is often only in its data.
func describe(err error) string {
	e, ok := errors.AsType[*acp.RequestError](err)
	if !ok {
		return err.Error()
	}
	var data struct{ Details, Message, Error string }
	_ = json.Unmarshal(e.Data, &data) // each program has its own shape
	return strings.Join(strings.Fields(strings.Join([]string{e.Message, data.Details, data.Message, data.Error}, " ")), " ")
}

// failure explains a prompt that ended in an error. Programs agree on no code for its cause.
func failure(err error) tick.TurnError {
	const authRequired = -32000
	said := err.Error()
	mentions := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(said) }
	reason, fix := tick.APIError, ""
	switch e, coded := errors.AsType[*acp.RequestError](err); {
	case mentions(`\b429\b|rate.?limit|usage limit|too many requests|quota`):
		reason = tick.RateLimit
	case coded && e.Code == authRequired, mentions(`\b40[13]\b|authenticat|unauthori[sz]ed|api.?key`):
		reason, fix = tick.Auth, "log in to the program, or correct its key in env_file"
	case mentions(`context.{0,12}(overflow|length|window)|too long`):
		reason = tick.TooLong
	case mentions(`\b5\d\d\b|overloaded`):
		reason = tick.ServerError
	}
	return harness.ModelFailure(reason, describe(err), fix)
}

package config

import (
	"reflect"
	"testing"
)

func TestParseMachine(t *testing.T) {
	for text, want := range map[string]Machine{
		"":                    {},
		"notify = []":         {Notify: []string{}},
		`listen = "[::1]:80"`: {Listen: "[::1]:80"},
		"notify = ['ntfy://host/topic']\r\nping = 'http://host/a'\r\nlisten = ':8080'\r\ntoken = 'abc'": {
			Notify: []string{"ntfy://host/topic"}, Ping: "http://host/a", Listen: ":8080", Token: "abc",
		},
	} {
		if got, err := ParseMachine("config.toml", text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %#v, %v, want %#v", text, got, err, want)
		}
	}
}

func TestBadMachinesGetALineACauseAndAFix(t *testing.T) {
	for _, tt := range []struct{ text, want, fix string }{
		{"listen = 8080", "config.toml:1: listen = 8080: no host", `"127.0.0.1:8080"`},
		{`listen = "localhost"`, `config.toml:1: listen = "localhost": not a host and a port`, ""},
		{`listen = "localhost:99999"`, `config.toml:1: listen = "localhost:99999": not a host and a port`, ""},
		{`listen = "http://localhost:80"`, "config.toml:1: listen: not a host and a port", ""},
		{"notify = true", "config.toml:1: notify: must be a list", "[] for none"},
		{`token = "a b"`, "config.toml:1: token: holds a space", ""},
		{"\nnotfiy = []", `config.toml:2: unknown key "notfiy"`, `did you mean "notify"?`},
		{`every = "5m"`, "config.toml:1: every does not belong in this file", "agents/NAME.toml"},
	} {
		_, err := ParseMachine("config.toml", tt.text)
		wantError(t, err, tt.want, tt.fix)
	}
}

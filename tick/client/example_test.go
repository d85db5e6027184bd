package client_test

import (
	"context"
	"errors"
	"log"
	"strings"

	"github.com/heartbeat/heartbeat/tick/client"
)

// This is a whole agent. Add it first, with `heartbeat add echo --harness client`.
func Example() {
	ctx := context.Background()
	agent, err := client.Open("", "echo")
	if err != nil {
		log.Fatal(err)
	}
	for {
		message, err := agent.Next(ctx)
		if err != nil {
			log.Fatal(err)
		}
		if reply, failure := askModel(message.Text); failure != nil {
			err = agent.Failed(ctx, message, failure)
		} else {
			err = agent.Answered(ctx, message, reply)
		}
		if err != nil {
			log.Print(err)
		}
	}
}

func askModel(prompt string) (reply string, err error) {
	if len(prompt) > 10_000 {
		return "", errors.New("the prompt is too long")
	}
	return strings.ToUpper(prompt), nil
}

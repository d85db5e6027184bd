package main

import (
	"strings"
	"testing"
)

func TestAPanicInAHookBecomesAnError(t *testing.T) {
	err := guard(t.Context(), func() error { panic("out of range") })
	if err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v", err)
	}
}

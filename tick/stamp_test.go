package tick

import (
	"strings"
	"testing"
)

const sample = "[heartbeat brian amber-owl gen=7 n=42 key=3f9a1c2b7d40]"

func TestAStampIsFoundOnlyAtTheEndOfTheFirstLine(t *testing.T) {
	for message, want := range map[string]bool{
		"Wake up. " + sample:                          true,
		"Wake up. " + sample + " \r\nmore":            true,
		"\ufeff\n\n[a] Wake up. " + sample:            true,
		"[wake brian amber-owl gen=7 n=3 key=ab]":     true,
		"[heartbeat brian amber-owl gen=7 key=ab]":    true,
		"Look:\n" + sample:                            false,
		"> Wake up. " + sample:                        false,
		sample + " is what it said":                   false,
		strings.Replace(sample, "gen=7", "gen=07", 1): false,
		strings.Replace(sample, "n=42", "n=0", 1):     false,
		strings.Replace(sample, "heart", "", 1):       false,
		strings.TrimSuffix(sample, "]"):               false,
		"":                                            false,
	} {
		if _, found := FindStamp(message); found != want {
			t.Errorf("FindStamp(%q) found %v, want %v", message, found, want)
		}
	}
}

func TestTheKeyCoversEveryField(t *testing.T) {
	secret := NewSecret()
	good := secret.Sign(Stamp{Kind: Beat, Agent: "brian", Prompt: "amber-owl", Generation: 7, N: 42})
	if !secret.Signed(good) || NewSecret().Signed(good) {
		t.Fatal("a stamp must pass under its own secret, and no other")
	}
	for field, forge := range map[string]func(*Stamp){
		"kind":       func(s *Stamp) { s.Kind = Wake },
		"agent":      func(s *Stamp) { s.Agent = "other" },
		"prompt":     func(s *Stamp) { s.Prompt = "calm-elk" },
		"generation": func(s *Stamp) { s.Generation++ },
		"number":     func(s *Stamp) { s.N = 0 },
	} {
		forged := good
		if forge(&forged); secret.Signed(forged) {
			t.Errorf("a stamp with another %s passes", field)
		}
	}
}

func FuzzFindStamp(f *testing.F) {
	f.Add("Wake up. " + sample + "\nmore")
	f.Add("[test a b gen=1 key=]]")
	f.Fuzz(func(t *testing.T, message string) {
		stamp, found := FindStamp(message)
		if !found {
			return
		}
		if again, _ := FindStamp(stamp.String()); again != stamp || !strings.Contains(message, stamp.String()) {
			t.Errorf("%q gives %+v, which reads back as %+v", message, stamp, again)
		}
	})
}

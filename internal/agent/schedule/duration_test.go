package schedule

import (
	"testing"
	"time"
)

func TestDurationsAsPeopleWriteThem(t *testing.T) {
	for want, texts := range map[string][]string{
		"30m":     {"30m", "30M", "30 min", " 30 Minutes ", "30\u00a0mins", "0.5h", ".5h", "1800s", "0h30m0s"},
		"1h30m":   {"1h30m", "1h 30m", "1.5 hours", "90m", "1 hour and 30 minutes", "1hr, 30min"},
		"1d":      {"1d", "24h", "1 Day"},
		"10d":     {"1w3d"},
		"1s500ms": {"1.5s", "1500ms"},
	} {
		for _, text := range texts {
			if d, err := ParseDuration(text); err != nil || FormatDuration(d) != want {
				t.Errorf("ParseDuration(%q) = %v, %v, want %s", text, d, err, want)
			}
		}
	}
}

func TestFormatDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0:                               "0s",
		90 * time.Minute:                "1h30m",
		-time.Minute:                    "-1m",
		25*time.Hour + time.Second + 99: "1d1h1s",
	} {
		if got := FormatDuration(d); got != want {
			t.Errorf("FormatDuration(%v) = %q, want %q", d, got, want)
		}
	}
}

func TestBadDurationsGetACauseAndAFix(t *testing.T) {
	for _, tt := range []struct{ text, cause, fix string }{
		{"30", "no unit", `write "30m"`},
		{"1h30", "no unit", `write "1h30m"`},
		{"0", "no unit", "a number and a unit"},
		{"0s", "above zero", ""},
		{"-5m", "above zero", ""},
		{"", "not a length of time", ""},
		{"soon", "not a length of time", ""},
		{"1:30", "not a length of time", ""},
		{"1,5h", "not a length of time", ""},
		{"1.2.3m", "not a length of time", ""},
		{"1 month", `unknown unit "month"`, ""},
		{"1M 30m", "once each", ""},
		{"99999999999999999999d", "ten years", ""},
	} {
		_, err := ParseDuration(tt.text)
		wantProblem(t, tt.text, err, tt.cause, tt.fix)
	}
}

func FuzzParseDuration(f *testing.F) {
	for _, seed := range []string{"30m", "1 hour and 30 min", "1.5d", "1h30", "0.0001s", "9e9h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDuration(text)
		if err != nil {
			wantProblem(t, text, err, "", "")
			return
		}
		if again, err := ParseDuration(FormatDuration(d)); d <= 0 || again != d {
			t.Errorf("%q is %v, which reads back as %v, %v", text, d, again, err)
		}
	})
}

package schedule

import (
	"reflect"
	"testing"
)

func TestHoursAsPeopleWriteThem(t *testing.T) {
	for want, texts := range map[string][]string{
		"08:00-23:00":              {"08:00-23:00", "8:00 - 23:00", "8-23", "08:00–23:00", "8am to 11pm", "8:00 AM - 11:00 PM", "0800-2300", "8.00-23.00", "08:00:00-23:00:00"},
		"22:30-06:00":              {"22:30-06:00", "22:30-6", "10:30pm-6am"},
		"09:00-05:00":              {"09:00-05:00", "9am-5am"},
		"12:00-00:00":              {"12:00-24:00", "12pm-12am"},
		"08:00-12:00, 14:00-18:00": {"8-12,14-18", "8am to 12pm, 2pm to 6pm"},
		"always":                   {"", "Always", "00:00-24:00", "0-24"},
	} {
		for _, text := range texts {
			if h, err := ParseHours(text); err != nil || h.String() != want {
				t.Errorf("ParseHours(%q) = %v, %v, want %s", text, h, err, want)
			}
		}
	}
}

func TestBadHoursGetACauseAndAFix(t *testing.T) {
	for _, tt := range []struct{ text, cause, fix string }{
		{"08:00", "not one range", "08:00-23:00"},
		{"8-12,14", "not one range", ""},
		{"08:00-25:00", `"25:00" is not a time`, ""},
		{"08:60-23:00", `"08:60" is not a time`, ""},
		{"8.5-23", `"8.5" is not a time`, ""},
		{"13pm-2am", `"13pm" is not a time`, ""},
		{"08:00-08:00", "same time", "leave the hours out"},
		{"9-5", "morning or afternoon", `write "09:00-17:00" or "09:00-05:00"`},
		{"9:00-9:00", "morning or afternoon", `write "09:00-21:00"`},
		{"1-5pm", "morning or afternoon", `write "13:00-17:00" or "01:00-17:00"`},
	} {
		_, err := ParseHours(tt.text)
		wantProblem(t, tt.text, err, tt.cause, tt.fix)
	}
}

func FuzzParseHours(f *testing.F) {
	for _, seed := range []string{"08:00-23:00", "10pm to 6am", "0-24", "9-5", "24:00-0000"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		h, err := ParseHours(text)
		if err != nil {
			wantProblem(t, text, err, "", "")
			return
		}
		if again, err := ParseHours(h.String()); err != nil || !reflect.DeepEqual(again, h) {
			t.Errorf("%q is %v, which reads back as %v, %v", text, h, again, err)
		}
	})
}

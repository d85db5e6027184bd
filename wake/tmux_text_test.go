package wake

import (
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/heartbeat/heartbeat/tick"
)

func TestParseLines(t *testing.T) {
	dim, inverse := Style{Dim: true}, Style{Inverse: true}
	for capture, want := range map[string][]Line{
		"a\n\nb\n":                          {{{Text: "a"}}, nil, {{Text: "b"}}},
		"> \x1b[7mT\x1b[0;2mry\nit\x1b[m.":  {{{Text: "> "}, {"T", inverse}, {"ry", dim}}, {{"it", dim}, {Text: "."}}},
		"\x1b[2;7ma\x1b[22mb\x1b[27mc":      {{{"a", Style{Dim: true, Inverse: true}}, {"b", inverse}, {Text: "c"}}},
		"\x1b[38;2;7;2;0ma\x1b[39mb":        {{{"a", Style{Color: "38;2;7;2;0"}}, {Text: "b"}}},
		"\x1b[48;5;2;90ma\x1b[4:3mb":        {{{"ab", Style{Color: "90"}}}},
		"\x1b]8;;file:///a\x1b\\b\x0eq\x0f": {{{Text: "bq"}}},
	} {
		if got := ParseLines(capture); !reflect.DeepEqual(got, want) {
			t.Errorf("ParseLines(%q) = %#v", capture, got)
		}
	}
}

func FuzzParseLines(f *testing.F) {
	f.Add("❯ \x1b[2mTry\x1b[0m\n\x1b[38;5;244m──\n", "draft")
	f.Add("\x1b[38;2\x1b]8;;\n\x1b[38m\x1b", "é")
	f.Fuzz(func(t *testing.T, capture, typed string) {
		typed = normalize(typed)
		lines := ParseLines(capture + "\n\x1b[0m" + typed + "!")
		if len(lines) != strings.Count(capture, "\n")+2 {
			t.Fatalf("%d lines", len(lines))
		}
		if text := (Screen{Lines: lines}).String(); strings.Contains(text, "\x1b") {
			t.Errorf("an escape is left in %q", text)
		}
		// Nothing above a draft can hide it, or pass it off as a suggestion.
		if last := lines[len(lines)-1]; !reflect.DeepEqual(last, Line{{Text: typed + "!"}}) {
			t.Errorf("last line = %#v", last)
		}
	})
}

func FuzzInert(f *testing.F) {
	f.Add("/exit", "\x1b[201~\r@file\\")
	f.Add("\ufeff !", "\xff\u009b")
	f.Fuzz(func(t *testing.T, opening, body string) {
		stamp := tick.Stamp{Kind: tick.Beat, Agent: "brian", Prompt: "amber-owl", Generation: 7, N: 1, Key: "3f"}
		text := sanitize(strings.ReplaceAll(opening, "\n", " ") + " " + stamp.String() + "\n" + body)
		if got, _ := tick.FindStamp(text); got != stamp {
			t.Errorf("the stamp is lost from %q", text)
		}
		isKey := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if !utf8.ValidString(text) || strings.ContainsFunc(text, isKey) || strings.ContainsAny(text[:1], "/! ") ||
			strings.Count(text, "@") != strings.Count(text, `\@`) || strings.HasSuffix(text, `\`) {
			t.Errorf("%q is more than text", text)
		}
	})
}

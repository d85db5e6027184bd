package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// These edit the text of a settings file. Every other byte stays as it is, even one
// that is not UTF-8. None checks that the result is valid as settings.

// A Change sets a key to a string, a []string, a bool or an integer, or with nil removes it.
type Change struct {
	Key   string
	Value any
}

// Set returns text with one of the agent's or the machine's keys changed. A new
// key goes last, but above the jobs.
func Set(text, key string, value any) (string, error) {
	doc, err := parseDocument("", maskInvalid(text))
	if err != nil {
		return "", err
	}
	end := len(text)
	if len(doc.jobs) > 0 {
		end = aboveComments(text, doc.jobs[0].heading.start)
	}
	if n := len(doc.entries); n > 0 {
		end = max(end, lineEnd(text, doc.entries[n-1].end))
	}
	return doc.change(text, Change{key, value}, end)
}

// SetJob returns text with keys of a job changed. A new job goes last.
func SetJob(text, name string, changes ...Change) (string, error) {
	job, err := findJob(text, name)
	if err == nil && job == nil {
		text = strings.TrimRight(text, "\n") + "\n\n[[job]]\nname = " + quote(name) + "\n"
	}
	for _, c := range changes {
		if err == nil {
			job, err = findJob(text, name)
		}
		if err == nil {
			text, err = job.change(text, c, lineEnd(text, job.entries[len(job.entries)-1].end))
		}
	}
	return text, err
}

// RemoveJob returns text without a job, and whether it had one. Lines that hold
// only a comment stay.
func RemoveJob(text, name string) (_ string, found bool, err error) {
	job, err := findJob(text, name)
	if job == nil {
		return text, false, err
	}
	for _, e := range slices.Backward(job.entries) {
		text = e.remove(text)
	}
	above, below := text[:lineStart(text, job.heading.start)], text[lineEnd(text, job.heading.start):]
	if strings.HasSuffix(above, "\n\n") && (below == "" || below[0] == '\n') {
		above = above[:len(above)-1]
	}
	return above + below, true, nil
}

func findJob(text, name string) (*document, error) {
	doc, err := parseDocument("", maskInvalid(text))
	if err != nil {
		return nil, err
	}
	for _, job := range doc.jobs {
		if e, _ := job.find("name"); strings.EqualFold(strings.TrimSpace(fmt.Sprint(e.value)), strings.TrimSpace(name)) {
			return job, nil
		}
	}
	return nil, nil
}

// change edits one of the document's keys in text. A new one goes at end.
func (d *document) change(text string, c Change, end int) (string, error) {
	if !isBareKey(c.Key) {
		return "", fmt.Errorf("cannot set %q: not a plain key", c.Key)
	}
	e, set := d.find(c.Key)
	var literal string
	switch value := c.Value.(type) {
	case nil:
		if set {
			text = e.remove(text)
		}
		return text, nil
	case string:
		literal = quote(value)
	case []string:
		literal = quoteList(value)
	case bool, int, int64:
		literal = fmt.Sprint(value)
	default:
		return "", fmt.Errorf("cannot set %s to a %T", c.Key, value)
	}
	if set {
		return text[:e.start] + literal + text[e.end:], nil
	}
	above := text[:end]
	if above != "" && !strings.HasSuffix(above, "\n") {
		above += "\n"
	}
	return above + c.Key + " = " + literal + "\n" + text[end:], nil
}

func (e entry) remove(text string) string {
	return text[:lineStart(text, e.start)] + text[lineEnd(text, e.end):]
}

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// lineEnd returns the start of the next line.
func lineEnd(text string, offset int) int {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}

// aboveComments returns the place above the line at offset, the comments that lead
// up to it, and the gap before those.
func aboveComments(text string, offset int) int {
	at := lineStart(text, offset)
	for at > 0 && strings.HasPrefix(strings.TrimSpace(text[lineStart(text, at-1):at]), "#") {
		at = lineStart(text, at-1)
	}
	for at > 1 && text[at-2] == '\n' {
		at--
	}
	return at
}

// maskInvalid puts "?" for each byte that is not UTF-8, so that text parses and
// its offsets stay the same.
func maskInvalid(text string) string {
	masked := []byte(text)
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(r)) {
			masked[i] = '?'
		}
	}
	return string(masked)
}

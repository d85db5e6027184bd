package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// MaxFile is the size limit for a settings file, in bytes.
const MaxFile = 64 << 10

// A document is a TOML file of plain keys, or one [[job]] in it, with the place of each key.
type document struct {
	path    string
	text    string
	entries []entry
	jobs    []*document

	// A job has a heading, and may have a fault that spoils no other.
	heading entry
	fault   error
}

// An entry is one "key = value".
type entry struct {
	key        string // as written
	value      any
	line       int
	start, end int // of the value in the document's text
}

func parseDocument(path, text string) (*document, error) {
	d := &document{path: path, text: text}
	data := []byte(d.text)

	// The parser knows where things are; the decoder knows what they mean.
	var parser unstable.Parser
	parser.Reset(data)
	for parser.NextExpression() {
		if err := d.add(parser.Expression()); err != nil {
			return nil, err
		}
	}
	var values map[string]any
	if err := toml.Unmarshal(data, &values); err != nil {
		return nil, d.syntaxError(err)
	}
	d.take(values)
	tables, _ := values[jobTable].([]any)
	for i, job := range d.jobs {
		job.take(tables[i].(map[string]any))
	}
	return d, nil
}

func (d *document) take(values map[string]any) {
	for i, e := range d.entries {
		d.entries[i].value = values[e.key]
	}
}

const jobTable = "job"

func (d *document) add(node *unstable.Node) error {
	parts := node.Key()
	parts.Next()
	name := parts.Node()
	e := entry{key: string(name.Data), line: 1 + strings.Count(d.text[:name.Raw.Offset], "\n"), start: int(name.Raw.Offset)}
	plain := parts.IsLast()
	switch isKey := node.Kind == unstable.KeyValue; {
	case node.Kind == unstable.ArrayTable && plain && e.key == jobTable:
		d.jobs = append(d.jobs, &document{path: d.path, text: d.text, heading: e})
		return nil
	case strings.HasPrefix(normalize(e.key), jobTable) && (!isKey || d.jobs == nil):
		return d.errorAt(e.line, "this is not how a job begins", `start each job with the line [[job]], and then name = "NAME"`)
	case !isKey || !plain && d.jobs == nil:
		return d.errorAt(e.line, "settings have no sections", `write each setting as key = value, with no [heading] above it and no "." in the key`)
	}
	afterKey := d.text[name.Raw.Offset+name.Raw.Length:]
	e.start = len(d.text) - len(strings.TrimLeft(afterKey, " \t="))
	e.end = int(node.Raw.Offset + node.Raw.Length)
	if d.jobs == nil {
		return d.addEntry(e)
	}
	job := d.jobs[len(d.jobs)-1]
	job.fault = cmp.Or(job.fault, job.addEntry(e))
	return nil
}

func (d *document) addEntry(e entry) (err error) {
	if first, ok := d.find(e.key); ok {
		err = d.errorAt(e.line, fmt.Sprintf("%s is already set on line %d", e.key, first.line), "remove one of the two")
	}
	d.entries = append(d.entries, e)
	return err
}

func (d *document) has(key string) bool {
	_, ok := d.find(key)
	return ok
}

func (d *document) find(key string) (entry, bool) {
	key = normalize(key)
	i := slices.IndexFunc(d.entries, func(e entry) bool { return normalize(e.key) == key })
	if i < 0 {
		return entry{}, false
	}
	return d.entries[i], true
}

// normalize removes the differences that do not matter in a key or a name: case,
// and how its words are joined.
func normalize(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func (d *document) errorAt(line int, cause, fix string) error {
	return &Error{File: d.path, Line: line, Cause: printable(cause), Fix: printable(fix)}
}

// errorFor reports err at the line that sets key, and quotes the value if it is
// safe to show.
func (d *document) errorFor(key string, err error) error {
	e, _ := d.find(key)
	if value := d.text[e.start:e.end]; safeToShow(key, value) {
		key += " = " + value
	}
	return d.errorAt(e.line, key+": "+err.Error(), fault.Hint(err))
}

// safeToShow reports whether a value is short and unlikely to be a secret. Lists
// are commands or URLs, and either may hold one.
func safeToShow(key, value string) bool {
	return !isSecret(key) && len(value) <= 80 && !strings.ContainsAny(value, "\n[{") && !strings.Contains(value, "://")
}

func isSecret(key string) bool {
	return slices.Contains([]string{"notify", "ping", "token", "sendtoken"}, normalize(key))
}

// A setting is a key, and the way to read its value.
type setting struct {
	key  string
	read func(value any) error
}

// into returns a reader that stores what parse makes of a value.
func into[T any](field *T, parse func(any) (T, error)) func(any) error {
	return func(value any) (err error) {
		*field, err = parse(value)
		return err
	}
}

// apply reads the document's values in the order of settings. The keys of the
// other kind of file, and where they belong, make for a better hint.
func (d *document) apply(settings, others []setting, here, elsewhere string) error {
	for _, e := range d.entries {
		matches := func(s setting) bool { return normalize(s.key) == normalize(e.key) }
		switch {
		case slices.ContainsFunc(settings, matches):
		case slices.ContainsFunc(others, matches):
			return d.errorAt(e.line, e.key+" does not belong in "+here, "move it to "+elsewhere)
		default:
			keys := make([]string, len(settings))
			for i, s := range settings {
				keys[i] = s.key
			}
			return d.errorAt(e.line, fmt.Sprintf("unknown key %.40q", e.key), suggest(e.key, keys))
		}
	}
	for _, s := range settings {
		if e, ok := d.find(s.key); ok {
			if err := s.read(e.value); err != nil {
				return d.errorFor(s.key, err)
			}
		}
	}
	return nil
}

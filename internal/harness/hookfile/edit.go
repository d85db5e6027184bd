package hookfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

const space = " \t\r\n"

// add appends a matcher group to the list for an event.
func (d *document) add(event string, group json.RawMessage) {
	if d.at("hooks") == nil {
		d.push(d.at(), `"hooks": `, json.RawMessage("{}"))
	}
	if d.at("hooks", event) == nil {
		d.push(d.at("hooks"), string(encode(event))+": ", json.RawMessage("[]"))
	}
	d.push(d.at("hooks", event), "", group)
}

// push appends label and value to an object or list, laid out like what is
// there. It is the exact inverse of cut, but for the white space that it adds
// inside empty brackets.
func (d *document) push(parent *hujson.Value, label string, value json.RawMessage) {
	if parent == nil {
		return // an earlier edit failed
	}
	newline := "\n"
	if strings.Contains(d.text, "\r\n") {
		newline = "\r\n"
	}
	step := "  "
	if top := items(&d.root); len(top) > 0 {
		step = cmp.Or(d.indent(top[0].first), step)
	}
	onLine := func(indent string) string {
		var out bytes.Buffer
		_ = json.Indent(&out, value, indent, step) // value is our own JSON
		return strings.ReplaceAll("\n"+indent+label+out.String(), "\n", newline)
	}

	// The new item goes after any comment, and before the closing white space.
	closing := parent.EndOffset - 1
	at := len(strings.TrimRight(d.text[:closing], space))
	all := items(parent)
	if len(all) == 0 {
		text := onLine(d.indent(parent) + step)
		if at == closing {
			text += newline + d.indent(parent)
		}
		d.set(d.text[:at] + text + d.text[at:])
		return
	}
	last := all[len(all)-1]
	text := label + string(value)
	if strings.Contains(string(last.first.BeforeExtra)+d.text[last.value.EndOffset:closing], "\n") {
		text = onLine(d.indent(last.first))
	}
	if end := last.value.EndOffset; last.value.AfterExtra == nil {
		d.set(d.text[:end] + "," + d.text[end:at] + text + d.text[at:])
	} else { // the user writes trailing commas
		d.set(d.text[:at] + text + "," + d.text[at:])
	}
}

// cut removes one item, with its comma and the white space before it.
func (d *document) cut(parent *hujson.Value, i int) {
	all := items(parent)
	comma := func(it item) int { return it.value.EndOffset + len(it.value.AfterExtra) }
	it := all[i]
	before, after := d.text[:it.first.StartOffset], d.text[it.value.EndOffset:]
	switch {
	case i < len(all)-1 || it.value.AfterExtra != nil:
		after = string(it.value.AfterExtra) + d.text[comma(it)+1:]
	case i > 0:
		at := comma(all[i-1])
		before = before[:at] + before[at+1:]
	}
	// A line comment needs a newline after it: the one before the item, unless
	// another follows.
	if !bytes.Contains(it.first.BeforeExtra, []byte("//")) || strings.HasPrefix(strings.TrimLeft(after, " \t\r"), "\n") {
		before = strings.TrimRight(before, space)
	}
	d.set(before + after)
}

// prune removes the object or list at path if it holds nothing, and so on
// upwards. One that is listed in kept gets its old white space back instead.
func (d *document) prune(path []string, kept map[string]string) {
	v := d.at(path...)
	inside, existed := kept[key(path)]
	if v == nil || strings.Trim(d.inside(v), space) != strings.Trim(inside, space) {
		return // it holds an item, or a comment that is new
	}
	if existed || len(path) == 0 {
		d.set(d.text[:v.StartOffset+1] + inside + d.text[v.EndOffset-1:])
		return
	}
	up, name := path[:len(path)-1], path[len(path)-1]
	d.cut(d.at(up...), index(d.at(up...), name))
	d.prune(up, kept)
}

// isBare reports whether the document is an empty object, with no comment.
func (d *document) isBare() bool { return strings.Join(strings.Fields(d.text), "") == "{}" }

// inside returns the text between the brackets of v.
func (d *document) inside(v *hujson.Value) string { return d.text[v.StartOffset+1 : v.EndOffset-1] }

// indent returns the white space that opens the line on which v starts.
func (d *document) indent(v *hujson.Value) string {
	line := d.text[strings.LastIndexByte(d.text[:v.StartOffset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *document) set(text string) {
	root, err := parse(text)
	if err != nil {
		d.err = cmp.Or(d.err, fmt.Errorf("%s cannot be edited safely: %w", d.path, err))
		return
	}
	d.text, d.root = text, root
}

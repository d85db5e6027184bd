package room

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// A jsonList is a page in JSON: a list of strings, or of flat objects. Other programs
// may read it too, so an edit keeps its shape and its layout.
type jsonList struct {
	root  hujson.Value
	array *hujson.Array
	items []item // one for each element
}

func parseJSONList(path, text string) (*jsonList, error) {
	refuse := func(format string, args ...any) error {
		return &fs.PathError{Op: "read", Path: path, Err: fault.New(format, args...).Try("make it a list of strings or of flat objects")}
	}
	if isEmpty(text) {
		text = "[]\n"
	}
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil, refuse("not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	list := &jsonList{root: root}
	if list.array, _ = root.Value.(*hujson.Array); list.array == nil {
		return nil, refuse("not a list")
	}
	for i, element := range list.array.Elements {
		it, ok := jsonItem(element)
		if !ok {
			return nil, refuse("item %d is neither a string nor a flat object", i+1)
		}
		list.items = append(list.items, it)
	}
	list.items = slices.Collect(distinct(slices.Values(list.items)))
	return list, nil
}

func readJSONItems(path string) ([]item, error) {
	file, err := textfile.Read(path, listWindow)
	if err != nil {
		return nil, err
	}
	list, err := parseJSONList(path, file.Raw)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.items, func(it item) bool { return it.text == "" }), nil
}

// jsonItem gives an object as "key: value; key: value".
func jsonItem(v hujson.Value) (it item, ok bool) {
	if literal, ok := v.Value.(hujson.Literal); ok {
		return item{text: jsonText(literal)}, literal.Kind() == '"'
	}
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		return it, false
	}
	var fields []string
	saysOpen := false // of two fields that disagree, this one holds
	for _, member := range object.Members {
		literal, flat := member.Value.Value.(hujson.Literal)
		if !flat {
			return it, false
		}
		key, value := keyOf(member), jsonText(literal)
		if literal.Kind() != 'n' && value != "" {
			fields = append(fields, key+": "+value)
		}
		it.closed = it.closed || saysEnded(key) && literal.Kind() == 't' || (key == "status" || key == "state") && saysEnded(value)
		saysOpen = saysOpen || saysEnded(key) && literal.Kind() == 'f'
	}
	it.text, it.closed = strings.Join(fields, "; "), it.closed && !saysOpen
	return it, true
}

func keyOf(member hujson.ObjectMember) string {
	return strings.ToLower(jsonText(member.Name.Value.(hujson.Literal)))
}

func jsonText(literal hujson.Literal) string {
	return strings.Join(strings.Fields(hujson.Literal(textfile.FromRaw(string(literal))).String()), " ")
}

func jsonString(text string) hujson.Literal {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string cannot fail
	return bytes.TrimSpace(quoted.Bytes())
}

// editJSON rewrites a list, if it is one.
func editJSON(ctx context.Context, path string, edit func(*jsonList) error) error {
	return editText(ctx, path, func(text string, _ textfile.Form) (string, error) {
		list, err := parseJSONList(path, text)
		if err == nil {
			err = edit(list)
		}
		if err != nil {
			return "", err
		}
		return list.root.String(), nil
	})
}

// addJSON adds an element in the likeness of the last.
func addJSON(ctx context.Context, p Page, path, text string, now time.Time) (id string, err error) {
	err = editJSON(ctx, path, func(list *jsonList) error {
		next, all := hujson.Value{Value: jsonString(text)}, list.array.Elements
		if len(all) > 0 {
			last := all[len(all)-1]
			next.BeforeExtra, next.AfterExtra = spacing(last.BeforeExtra), last.AfterExtra[:0:0] // nil unless there is a trailing comma
			if object, ok := last.Value.(*hujson.Object); ok {
				next.Value = objectLike(object, text, now)
			}
		}
		list.array.Elements = append(list.array.Elements, next)
		if added, _ := jsonItem(next); layouts[p].shape == tasks {
			for it := range distinct(slices.Values(append(list.items, added))) {
				id, _ = it.identify(p)
			}
		}
		return nil
	})
	return id, err
}

// spacing returns the white space before a value, without the comments before that.
func spacing(extra hujson.Extra) hujson.Extra {
	return slices.Clone(extra[len(bytes.TrimRight(extra, " \t\r\n")):])
}

// textKey returns the key under which an object has its text: one that is named like that,
// or else the only string that is neither a date nor about a person. It may be a new one.
func textKey(object *hujson.Object) string {
	var keys, likely []string
	for _, m := range object.Members {
		key, value := keyOf(m), m.Value.Value.(hujson.Literal)
		_, dated := leadingDate(value.String())
		if keys = append(keys, key); value.Kind() == '"' && !dated && !slices.Contains(strings.Fields("who to from for by owner person id status due"), key) {
			likely = append(likely, key)
		}
	}
	for key := range strings.FieldsSeq("text what item task question ask title description summary note") {
		if slices.Contains(keys, key) {
			return key
		}
	}
	if len(likely) == 1 {
		return likely[0]
	}
	return "text"
}

// objectLike returns an object with the keys of another. It has the text, today's date, and
// nothing under the rest.
func objectLike(model *hujson.Object, text string, now time.Time) *hujson.Object {
	object, forText := &hujson.Object{AfterExtra: spacing(model.AfterExtra)}, textKey(model)
	for _, m := range model.Members {
		value := hujson.Literal("null")
		switch key, kind := keyOf(m), m.Value.Value.Kind(); {
		case key == forText:
			value = jsonString(text)
		case slices.Contains([]string{"since", "date", "added", "asked", "created", "created_at"}, key) && kind == '"':
			value = jsonString(now.Format(time.DateOnly))
		case kind == '"':
			value = jsonString("")
		case kind == 't' || kind == 'f':
			value = hujson.Bool(false)
		}
		m.Name.BeforeExtra, m.Name.AfterExtra = spacing(m.Name.BeforeExtra), nil
		object.Members = append(object.Members, hujson.ObjectMember{Name: m.Name, Value: hujson.Value{BeforeExtra: spacing(m.Value.BeforeExtra), Value: value}})
	}
	if !slices.ContainsFunc(model.Members, func(m hujson.ObjectMember) bool { return keyOf(m) == forText }) {
		object.Members = append(object.Members, hujson.ObjectMember{Name: hujson.Value{Value: jsonString(forText)}, Value: hujson.Value{Value: jsonString(text)}})
	}
	return object
}

// closeJSON takes an item out, since to another reader all that is listed is open. The
// diary gets it first, so that a crash loses nothing.
func (r Room) closeJSON(ctx context.Context, p Page, path, id, note string, now time.Time) (text string, err error) {
	err = editJSON(ctx, path, func(list *jsonList) error {
		i := slices.IndexFunc(list.items, func(it item) bool {
			found, _ := it.identify(p)
			return found == id && !it.closed
		})
		if i < 0 {
			return errNoItem
		}
		if text == "" { // the edit may be made again
			text = list.items[i].text
			if _, err := r.add(ctx, Diary, fmt.Sprintf("Closed in %s: %s\n%s", r.Name(path), text, note), now); err != nil {
				return fmt.Errorf("it stays open, because the diary did not take it: %v", err) //nolint:errorlint // no missing file of the list's
			}
		}
		list.remove(i)
		return nil
	})
	return text, err
}

// remove drops an element, and keeps the comments around it.
func (list *jsonList) remove(i int) {
	array := list.array
	gone := array.Elements[i]
	array.Elements = slices.Delete(array.Elements, i, i+1)
	before := slices.Concat(gone.BeforeExtra, bytes.TrimLeft(gone.AfterExtra, " \t\r\n"))
	if i < len(array.Elements) {
		next := &array.Elements[i]
		next.BeforeExtra = slices.Concat(before, bytes.TrimLeft(next.BeforeExtra, " \t\r\n"))
		return
	}
	if !isEmpty(string(before)) {
		array.AfterExtra = slices.Concat(before, array.AfterExtra)
	}
	if i > 0 && isEmpty(string(array.Elements[i-1].AfterExtra)) {
		array.Elements[i-1].AfterExtra = gone.AfterExtra[:0:0]
	}
}

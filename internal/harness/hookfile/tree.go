package hookfile

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// An item is a member of an object or an element of a list.
type item struct {
	name  string        // "" in a list
	first *hujson.Value // the name, or else the value
	value *hujson.Value
}

// items lists what v holds. Nil and literals hold nothing.
func items(v *hujson.Value) []item {
	if v == nil {
		return nil
	}
	var all []item
	switch v := v.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			m := &v.Members[i]
			all = append(all, item{text(m.Name.Value.(hujson.Literal)), &m.Name, &m.Value})
		}
	case *hujson.Array:
		for i := range v.Elements {
			all = append(all, item{"", &v.Elements[i], &v.Elements[i]})
		}
	}
	return all
}

// text is [hujson.Literal.String] for a string that has been parsed, and so
// needs no second check.
func text(quoted hujson.Literal) string {
	if bytes.ContainsRune(quoted, '\\') {
		return quoted.String()
	}
	return string(quoted[1 : len(quoted)-1])
}

// isEmpty reports whether v is an object or a list with nothing in it.
func isEmpty(v *hujson.Value) bool {
	_, literal := v.Value.(hujson.Literal)
	return !literal && len(items(v)) == 0
}

// index returns the place of a member, or -1. Of two with one name it takes
// the last, as the harnesses do.
func index(v *hujson.Value, name string) int {
	if v == nil || v.Value.Kind() != '{' {
		return -1
	}
	for i, m := range slices.Backward(v.Value.(*hujson.Object).Members) {
		if text(m.Name.Value.(hujson.Literal)) == name {
			return i
		}
	}
	return -1
}

func child(v *hujson.Value, name string) *hujson.Value {
	if i := index(v, name); i >= 0 {
		return &v.Value.(*hujson.Object).Members[i].Value
	}
	return nil
}

// at follows member names from the top. It returns nil if one is missing.
func (d *document) at(path ...string) *hujson.Value {
	v := &d.root
	for _, name := range path {
		v = child(v, name)
	}
	return v
}

func decode(v *hujson.Value, into any) error {
	if v.IsStandard() {
		return json.Unmarshal(v.Pack(), into)
	}
	plain := v.Clone()
	plain.Minimize()
	return json.Unmarshal(plain.Pack(), into)
}

// encode writes "&" as itself, for the person who reads the file.
func encode(v any) json.RawMessage {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // strings and our own structs cannot fail
	return bytes.TrimSpace(out.Bytes())
}

package hookfile

import (
	"fmt"
	"slices"
)

// A Listing is one string of ours in a top-level list of a settings file, such
// as the path of a plugin. The file is treated as by [File].
type Listing struct {
	Path       string
	Key, Value string
	UndoFile   string // as in [File]
}

func (l Listing) file() File { return File{Path: l.Path, UndoFile: l.UndoFile} }

// Add puts the value in the list. It creates the list and the file if need be.
func (l Listing) Add() error {
	return l.file().add(func(doc *document, kept *undo) error {
		list := doc.at(l.Key)
		if list != nil && list.Value.Kind() != '[' {
			return doc.errorAt(list, fmt.Sprintf("%q is not a list", l.Key))
		}
		if l.index(doc) >= 0 {
			return nil
		}
		kept.record(doc, [][]string{{l.Key}})
		if list == nil {
			doc.push(doc.at(), string(encode(l.Key))+": ", []byte("[]"))
		}
		doc.push(doc.at(l.Key), "", encode(l.Value))
		return nil
	})
}

// Remove undoes [Listing.Add].
func (l Listing) Remove() error {
	return l.file().remove(func(doc *document, kept undo) bool {
		i := l.index(doc)
		if i >= 0 {
			doc.cut(doc.at(l.Key), i)
			doc.prune([]string{l.Key}, kept.Empty)
		}
		return i >= 0
	})
}

// Present reports whether the value is in the list.
func (l Listing) Present() (bool, error) {
	doc, err := load(l.Path)
	return err == nil && l.index(doc) >= 0, err
}

func (l Listing) index(doc *document) int {
	return slices.IndexFunc(items(doc.at(l.Key)), func(it item) bool {
		var value string
		return it.name == "" && decode(it.value, &value) == nil && value == l.Value
	})
}

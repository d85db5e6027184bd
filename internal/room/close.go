package room

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// Close checks off an open item, notes the day and the receipt below it, and returns
// the item's text. Something owed closes only with a receipt.
func (r Room) Close(ctx context.Context, id, receipt string, now time.Time) (text string, err error) {
	id = strings.ToLower(strings.Trim(id, "() "))
	p, ok := pageOf(id)
	if !ok {
		return "", fault.Usage("%.40q is not an ID, such as t-3fa29", id).Try("`heartbeat room brief` shows the open items with their IDs")
	}
	note := "Done " + now.Format(time.DateOnly) + "."
	if strings.TrimSpace(receipt) != "" {
		if receipt, err = cleanNote(receipt); err != nil {
			return "", err
		}
		note += " Receipt: " + asItem(receipt)
	} else if p == Owed {
		return "", fault.Usage("%s is owed to someone, so it closes only with a receipt", id).
			Try(`add --receipt "…", with proof that it was delivered, such as a link or a commit`)
	}

	err = r.locked(ctx, func() (err error) {
		text, err = r.close(ctx, p, id, note, now)
		return err
	})
	return text, err
}

// close finds the item in any file of its page. One that cannot be read hides no other's.
func (r Room) close(ctx context.Context, p Page, id, note string, now time.Time) (text string, failure error) {
	for _, path := range r.files[p] {
		var err error
		if isJSON(path) {
			text, err = r.closeJSON(ctx, p, path, id, note, now)
		} else {
			err = editText(ctx, path, func(page string, form textfile.Form) (edited string, err error) {
				edited, text, err = closeItem(page, p, id, form.Lines("\n  "+note))
				return edited, err
			})
		}
		if err == nil {
			return text, nil
		} else if !errors.Is(err, errNoItem) && !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
	}
	if failure != nil {
		return "", failure
	}
	return "", fault.New("%s has no open item %s", r.Path(p), id).Try("`heartbeat room brief` shows the open items with their IDs")
}

var errNoItem = errors.New("no such item")

// findOpen returns the open item with an ID, from a page as [textfile.Unpack] gives it.
func findOpen(page string, p Page, id string) (item, error) {
	for it := range distinct(items(page)) {
		it.text, it.heading, it.superseded = textfile.FromRaw(it.text), textfile.FromRaw(it.heading), textfile.FromRaw(it.superseded)
		if found, _ := it.identify(p); found == id && !it.closed {
			return it, nil
		}
	}
	return item{}, errNoItem
}

// closeItem changes only the item's box, and adds the note below it.
func closeItem(page string, p Page, id, note string) (edited, text string, err error) {
	it, err := findOpen(page, p, id)
	if err != nil {
		return "", "", err
	}
	box, after := "[x] ", it.box
	if it.boxed {
		box, after = "[x]", it.box+len("[ ]")
	}
	_, text = it.identify(p)
	return page[:it.box] + box + page[after:it.end] + note + page[it.end:], it.withMark(text), nil
}

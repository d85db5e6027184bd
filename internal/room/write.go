package room

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// MaxNote is the size limit for one note, in bytes.
const MaxNote = 16 << 10

// maxRewrite is the largest list in which an item can be closed.
const maxRewrite = 64 << 20

// Add puts a dated note at the end of a page. It returns the note's ID if the
// page is one whose items are closed with [Room.Close].
func (r Room) Add(ctx context.Context, p Page, text string, now time.Time) (id string, err error) {
	if text, err = cleanNote(text); err != nil {
		return "", err
	}
	err = r.locked(ctx, func() error {
		path, l := r.Path(p), layouts[p]
		if _, err := create(path, l.template()); err != nil {
			return err
		}
		tail, err := textfile.Tail(path, listWindow)
		if err != nil {
			return err
		}
		day := now.Format(time.DateOnly)
		switch l.shape {
		case entries:
			return appendTo(path, tail, "## "+now.Format("2006-01-02 15:04")+"\n\n"+asEntry(text))
		case tasks:
			id = newID(p, tail.Text)
			return appendTo(path, tail, "- [ ] ("+id+") "+day+" "+asItem(text))
		default:
			return appendTo(path, tail, "- "+day+" "+asItem(text))
		}
	})
	return id, err
}

func cleanNote(text string) (string, error) {
	if len(text) > MaxNote {
		return "", fault.Usage("the text is longer than %d bytes", MaxNote).Try("save it as a file, and note where that is")
	}
	text = strings.ReplaceAll(text, "\x00", "")
	if text = strings.TrimSpace(textfile.Clean(textfile.Decode([]byte(text)))); text == "" {
		return "", fault.Usage("the text is empty").Try("give it as an argument, or pass - to read standard input")
	}
	return text, nil
}

// asEntry keeps a line of text from reading as the start of another entry.
func asEntry(text string) string {
	all := strings.Split(text, "\n")
	for i, line := range all {
		if isDated(line) {
			all[i] = `\` + line
		}
	}
	return strings.Join(all, "\n")
}

// asItem keeps the later lines of text inside one item.
func asItem(text string) string {
	all := strings.Split(text, "\n")
	for i := 1; i < len(all); i++ {
		words := strings.TrimLeft(all[i], " \t\ufeff")
		rest, isItem := cutBullet(words)
		if _, boxed, _ := cutBox(rest); isItem && boxed {
			all[i] = strings.Replace(all[i], "[", `\[`, 1)
		}
		if all[i] != "" {
			all[i] = "  " + all[i]
		}
	}
	return strings.Join(all, "\n")
}

// newID is random, so that tidying a list by hand cannot bring an old ID back.
func newID(p Page, page string) string {
	for {
		if id := formatID(p, rand.Uint32()); !strings.Contains(page, id) {
			return id
		}
	}
}

// appendTo adds a block in one write, in the form that the file has.
func appendTo(path string, tail textfile.File, block string) error {
	f, size, err := textfile.Open(path, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return err
	}
	defer f.Close()
	form := tail.Form
	if form.IsUTF16() && size%2 != 0 { // the note would start in the middle of a character
		return fmt.Errorf("%s: %w", path, textfile.ErrBadUTF16)
	}
	if n, err := f.Write(form.Encode(form.Lines(gap(tail.Text, block) + block + "\n"))); err != nil {
		if n > 0 { // a full disk must not leave half a note
			err = errors.Join(err, f.Truncate(size))
		}
		return err
	}
	return f.Sync()
}

// gap returns the line ends that must come between a page and a new block.
func gap(page, block string) string {
	ends := len(page) - len(strings.TrimRight(page, "\n"))
	page = page[:len(page)-ends]
	last := page[strings.LastIndexByte(page, '\n')+1:]
	_, inList := cutBullet(last)
	switch {
	case page == "":
		return ""
	case strings.HasPrefix(block, "- ") && (inList || strings.HasPrefix(last, "  ")):
		return "\n"[min(ends, 1):]
	}
	return "\n\n"[min(ends, 2):]
}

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

	path := r.Path(p)
	err = r.locked(ctx, func() error {
		return rewrite(ctx, path, func(data []byte) ([]byte, error) {
			page, form, err := textfile.Unpack(path, data)
			if err != nil {
				return nil, err
			}
			page, text, err = closeItem(page, p, id, form.Lines("\n  "+note))
			return form.Pack(page), err
		})
	})
	if errors.Is(err, errNoItem) || errors.Is(err, fs.ErrNotExist) {
		return "", fault.New("%s has no open item %s", path, id).Try("`heartbeat room brief` shows the open items with their IDs")
	}
	return text, err
}

var errNoItem = errors.New("no such item")

// closeItem changes only the item's box, and adds the note below it.
func closeItem(page string, p Page, id, note string) (edited, text string, err error) {
	for it := range items(page) {
		it.text = textfile.FromRaw(it.text)
		found, text := it.identify(p)
		if it.closed || found != id {
			continue
		}
		box, after := "[x] ", it.box
		if it.boxed {
			box, after = "[x]", it.box+len("[ ]")
		}
		return page[:it.box] + box + page[after:it.end] + note + page[it.end:], text, nil
	}
	return "", "", errNoItem
}

// rewrite replaces a file in one step. An editor takes no lock, so the edit is
// made again if the file has changed while the new one was being written.
func rewrite(ctx context.Context, path string, edit func([]byte) ([]byte, error)) error {
	path, err := filepath.EvalSymlinks(path)
	for done := false; err == nil && !done; {
		if err = ctx.Err(); err == nil {
			done, err = tryRewrite(path, edit)
		}
	}
	return err
}

func tryRewrite(path string, edit func([]byte) ([]byte, error)) (done bool, err error) {
	if err := unix.Access(path, unix.W_OK); err != nil { // a rename would replace a read-only file too
		return false, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	before, err := textfile.Bytes(path, maxRewrite)
	if err != nil {
		return false, err
	}
	edited, err := edit(before)
	if err != nil {
		return false, err
	}
	next, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithExistingPermissions())
	if err != nil {
		return false, err
	}
	defer next.Cleanup() //nolint:errcheck // at worst a hidden file is left
	if _, err := next.Write(edited); err != nil {
		return false, err
	}
	if err := next.Sync(); err != nil { // the slow step comes before the last check
		return false, err
	}
	if now, err := textfile.Bytes(path, maxRewrite); err != nil || !bytes.Equal(now, before) {
		return false, err
	}
	if err := next.CloseAtomicallyReplace(); err != nil {
		return false, err
	}
	return true, files.SyncDir(filepath.Dir(path))
}

// locked runs write while no other writer of ours can. The lock is on the
// folder itself, so the room holds no file of ours.
func (r Room) locked(ctx context.Context, write func() error) error {
	const timeout = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	lock := flock.New(string(r), flock.SetFlag(os.O_RDONLY|unix.O_DIRECTORY))
	switch _, err := lock.TryLockContext(ctx, 2*time.Millisecond); {
	case errors.Is(err, fs.ErrNotExist):
		return fault.New("the room %s is gone", r).Try("`heartbeat room init` creates it")
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New("another writer has held the room %s for %s", r, timeout).Try("look for a stopped `heartbeat room` process")
	case err != nil:
		return err
	}
	defer lock.Close()
	return write()
}

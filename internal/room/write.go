package room

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// MaxNote is the size limit for one note, in bytes.
const MaxNote = 16 << 10

// Add puts a dated note at the end of a page. It returns the note's ID if the
// page is one whose items are closed with [Room.Close].
func (r Room) Add(ctx context.Context, p Page, text string, now time.Time) (id string, err error) {
	if text, err = cleanNote(text); err != nil {
		return "", err
	}
	err = r.locked(ctx, func() (err error) {
		id, err = r.add(ctx, p, text, now)
		return err
	})
	return id, err
}

func (r Room) add(ctx context.Context, p Page, text string, now time.Time) (id string, err error) {
	path := r.Path(p)
	if _, err := r.createPage(p); err != nil {
		return "", err
	}
	if isJSON(path) {
		return addJSON(ctx, p, path, text, now)
	}
	tail, err := textfile.Tail(path, listWindow)
	if err != nil {
		return "", err
	}
	day := now.Format(time.DateOnly)
	block := "- " + day + " " + asItem(text)
	if shape := layouts[p].shape; shape == entries {
		block = now.Format(entryHeading) + "\n\n" + asEntry(text)
	} else if shape == tasks {
		id = newID(p, tail.Text)
		block = "- [ ] (" + id + ") " + block[len("- "):]
	}
	return id, appendTo(path, tail, setApart(tail.Text, block, day)+block)
}

// setApart returns what must come before a new block, so that it falls under no heading
// or mark that the page ends with.
func setApart(page, block, day string) (lead string) {
	heading := ""
	for line := range strings.Lines(page) {
		if headingLevel(line) > 0 {
			heading = headingOfItems(line)
		}
	}
	headings := []string{"", "## " + notesTitle + "\n\n", "## " + day + "\n\n", "# " + notesTitle + "\n\n"}
	if heading != "" && isBullet(block) {
		headings = headings[1:]
	}
	for _, forMark := range []string{"", "(See above.)\n\n"} { // a mark may have no entry yet
		for _, heading := range headings {
			lead = forMark + heading
			before := page + gap(page, lead+block) + lead
			if replacements(before+block).at(len(before)) == "" {
				return lead
			}
		}
	}
	return lead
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

// asEntry keeps a line of text from reading as the start of another entry, or as its mark.
func asEntry(text string) string {
	all := strings.Split(text, "\n")
	for i, line := range all {
		if isDated(line) || isMark(line) {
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
		if isMark(words) {
			all[i] = `\` + words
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

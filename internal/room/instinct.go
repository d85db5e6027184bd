package room

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// sessionsToPromote keeps one conversation from making a rule of its own impression.
const sessionsToPromote = 2

// An Instinct is a pattern that the agent has noticed, with the evidence so far.
type Instinct struct {
	ID, Text string
	// First is the day on which it was noticed, as in "2026-01-31".
	First string
	// Sessions are those that have given evidence.
	Sessions []string

	path string
}

// instincts returns the open ones.
func (r Room) instincts() (all []Instinct, err error) {
	evidence := regexp.MustCompile(`(?m)^\s+Evidence (\d{4}-\d\d-\d\d), session (\S+):`)
	for _, path := range r.files[Instincts] {
		file, err := textfile.Read(path, MaxFile)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for it := range distinct(items(file.Text)) {
			in := Instinct{path: path}
			in.ID, in.Text = it.identify(Instincts)
			for _, found := range evidence.FindAllStringSubmatch(in.Text, -1) {
				if in.First = cmp.Or(in.First, found[1]); !slices.Contains(in.Sessions, found[2]) {
					in.Sessions = append(in.Sessions, found[2])
				}
			}
			in.Text, _, _ = strings.Cut(in.Text, "\n")
			if day, dated := leadingDate(in.Text); dated {
				in.First, in.Text = day.Format(time.DateOnly), strings.TrimSpace(in.Text[len(time.DateOnly):])
			}
			if !it.closed && it.superseded == "" {
				all = append(all, in)
			}
		}
	}
	return all, nil
}

// instinct finds one by its ID or its words.
func (r Room) instinct(text string) (Instinct, error) {
	all, err := r.instincts()
	if i := slices.IndexFunc(all, func(in Instinct) bool { return strings.EqualFold(in.ID, text) || strings.EqualFold(in.Text, text) }); i >= 0 {
		return all[i], nil
	}
	return Instinct{}, cmp.Or(err, errNoItem)
}

func (r Room) noInstinct(id string) error {
	return fault.New("%s has no open pattern %.40s", r.Path(Instincts), id).Try("that file has the IDs, and `heartbeat room notice` adds a pattern")
}

// Notice records evidence, from a session, for a pattern. The text is that of the pattern,
// or the ID of one that is known.
func (r Room) Notice(ctx context.Context, text, evidence, session string, now time.Time) (in Instinct, err error) {
	if isEmpty(evidence) {
		return in, fault.Usage("a pattern needs evidence").Try(`add --evidence "…", with what you saw`)
	}
	text, textErr := cleanNote(text)
	evidence, err = cleanNote(evidence)
	if err = cmp.Or(textErr, err); err != nil {
		return in, err
	}
	oneLine := func(text, space string) string { return strings.Join(strings.Fields(text), space) }
	text, evidence = oneLine(text, " "), "Evidence "+now.Format(time.DateOnly)+", session "+oneLine(session, "-")+": "+oneLine(evidence, " ")
	err = r.locked(ctx, func() error {
		known, err := r.instinct(text)
		switch p, isID := pageOf(text); {
		case err == nil:
			err = editText(ctx, known.path, func(page string, form textfile.Form) (string, error) {
				it, err := findOpen(page, Instincts, known.ID)
				return page[:it.end] + form.Lines("\n  "+evidence) + page[it.end:], err
			})
		case !errors.Is(err, errNoItem):
		case isID && p == Instincts:
			err = r.noInstinct(text)
		default:
			known.ID, err = r.add(ctx, Instincts, text+"\n"+evidence, now)
		}
		if err == nil {
			in, err = r.instinct(known.ID)
		}
		return err
	})
	return in, err
}

// Unripe says why a pattern cannot become a lesson yet, or returns nil.
func (in Instinct) Unripe(now time.Time) error {
	switch {
	case len(in.Sessions) < sessionsToPromote:
		return fault.New("%s has evidence from %d of the %d sessions that a lesson needs", in.ID, len(in.Sessions), sessionsToPromote).
			Try("when another session sees it, run `heartbeat room notice %s --evidence E`", in.ID)
	case in.First >= now.Format(time.DateOnly):
		return fault.New("%s was first noticed today", in.ID).Try("sleep on it, and promote it tomorrow")
	}
	return nil
}

// Promote makes a lesson of a pattern, closes the pattern, and returns its text.
func (r Room) Promote(ctx context.Context, id string, now time.Time) (text string, err error) {
	err = r.locked(ctx, func() error {
		in, err := r.instinct(strings.Trim(id, "() "))
		if errors.Is(err, errNoItem) {
			return r.noInstinct(id)
		} else if err = cmp.Or(err, in.Unripe(now)); err != nil {
			return err
		}
		if _, err := r.add(ctx, Lessons, in.Text+" (from "+in.ID+")", now); err != nil {
			return err
		}
		text = in.Text
		_, err = r.close(ctx, Instincts, in.ID, "Promoted "+now.Format(time.DateOnly)+".", now)
		return err
	})
	return text, err
}

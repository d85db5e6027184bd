package room

import (
	"path"
	"strings"
)

const (
	selfFolder = "SELF"
	liveFolder = "LIVE"
)

// A Page is one of the room's topics. It has one file as a rule.
type Page int

// The pages: those of LIVE, then those of SELF.
const (
	Now Page = iota
	Diary
	Todo
	Facts
	Owed
	Awaited
	Baton
	Decisions
	Identity
	Lessons
	Scars
	Wins
	People
	Instincts
	pageCount
)

// A shape is how a page holds its notes.
type shape int

const (
	bullets shape = iota // "- DATE text"
	tasks                // "- [ ] (ID) DATE text", until closed
	entries              // "## DATE TIME", then paragraphs
)

type layout struct {
	file         string
	shape        shape
	title, about string
}

var layouts = [pageCount]layout{
	Now:       {liveFolder + "/now.md", entries, "Now", "What is happening. The last entry is the one that holds."},
	Diary:     {liveFolder + "/diary.md", entries, "Diary", "What happened, oldest first. Entries are added and never changed."},
	Todo:      {liveFolder + "/todo.md", tasks, "To do", "One list item each. A ticked box closes it."},
	Facts:     {liveFolder + "/remember.md", bullets, "Not to forget", "One list item for each fact, newest last."},
	Owed:      {liveFolder + "/owed.md", tasks, "Owed to others", "Who waits, and for what. An item closes with a receipt: proof that it was delivered."},
	Awaited:   {liveFolder + "/awaiting.md", tasks, "Awaited from my human", "Answers and decisions that I have asked for."},
	Baton:     {liveFolder + "/baton.md", entries, "Baton", "Letters to my next self. The last one is given back when my context is compacted."},
	Decisions: {liveFolder + "/decisions.md", entries, "Decisions", "What was decided, and why."},
	Identity:  {selfFolder + "/identity.md", bullets, "Identity", "Who I am, what I am for, and how I work."},
	Lessons:   {selfFolder + "/lessons.md", bullets, "Lessons", "What I have learned."},
	Scars:     {selfFolder + "/scars.md", bullets, "Scars", "What went wrong, and must not be repeated."},
	Wins:      {selfFolder + "/wins.md", bullets, "Wins", "What went well, and why."},
	People:    {selfFolder + "/people.md", bullets, "People", "Who I work with, and what matters to each."},
	Instincts: {selfFolder + "/instincts.md", tasks, "Instincts", "Patterns that I have noticed, with the evidence. They are not lessons yet."},
}

// aliases are the names that people give to pages, beside ours.
var aliases = [pageCount]string{
	Identity: "WHO_I_AM.md", Wins: "HIGH_FIVES.md", Facts: "DONT_FORGET.md", Scars: "ERRORS.md", Owed: "OWED.json", Awaited: "AWAITING.json",
}

func (l layout) template() string { return "# " + l.title + "\n\n<!-- " + l.about + " -->\n" }

// String returns the page's name in the settings, such as "remember".
func (p Page) String() string { return strings.TrimSuffix(path.Base(layouts[p].file), ".md") }

// onDemand reports whether the page gets its file only with its first note.
func (p Page) onDemand() bool { return p == Decisions || p == Instincts }

// A Verb adds a note to a page.
type Verb struct {
	Name string
	Page Page
	// Does says what it does, and Example is a text for it.
	Does, Example string
}

// Verbs returns those that take only a text.
func Verbs() []Verb {
	return []Verb{
		{"now", Now, "Say what is happening now", "Halfway through the import; batch 7 is next"},
		{"diary", Diary, "Add a dated entry to the diary", "Finished the import. Two rows were bad."},
		{"todo", Todo, "Add a to-do, and print its ID", "Rerun the import"},
		{"remember", Facts, "Add a fact not to forget", "Staging is wiped on Mondays"},
		{"owe", Owed, "Note what someone waits for, and print its ID", "Support: the list of bad rows, by Friday"},
		{"await", Awaited, "Note what you wait for from your human, and print its ID", "May the old table be dropped?"},
		{"decide", Decisions, "Record a decision", "Import by batches, because one transaction timed out"},
		{"lesson", Lessons, "Add a lesson", "Count the rows before and after"},
		{"scar", Scars, "Note a mistake that must not be repeated", "Ran the import twice, and doubled the rows"},
		{"win", Wins, "Note what went well", "A dry run caught the bad dates"},
		{"baton", Baton, "Write a letter to your next self, given back after a compaction", "Batches 1 to 6 are in. Do not send them again."},
	}
}

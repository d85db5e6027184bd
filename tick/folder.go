package tick

import (
	"errors"
	"io/fs"
	"path/filepath"
)

const (
	keyFile      = "key.json"
	leaseFile    = "lease.json"
	tickFile     = "tick.json"
	ledgerFile   = "ledger.json"
	waitingFile  = "waiting.json"
	deliveryFile = "delivery.json"
	turnsFile    = "turns.json"
	inboxFile    = "inbox.json"
	grantFile    = "grant.json"
)

// A part is one file of the state.
type part struct {
	name  string
	value any
	empty bool // so it has no file
}

type key struct {
	Secret *Secret `json:"secret"`
}

type requestList struct {
	Requests *[]Request `json:"requests"`
}

// parts lists the files in the order of writing. Each depends only on those
// before it, so a crash between two leaves a valid state, and so does reading
// them backwards without the lock.
func (s *State) parts() []part {
	return []part{
		{keyFile, &key{&s.Secret}, false},
		{leaseFile, &s.Lease, false},
		{tickFile, &s.Tick, s.Tick.At.IsZero()},
		{waitingFile, &requestList{&s.Requests}, len(s.Requests) == 0},
		{turnsFile, &s.Turns, s.Turns == Turns{}},
		{inboxFile, &s.Inbox, s.Inbox.isEmpty()},
		{ledgerFile, &s.Ledger, false},
		{deliveryFile, &s.Deliveries, s.Deliveries == Deliveries{}},
		{grantFile, &s.Sharing.Grant, s.Sharing.Grant.Epoch == "" && s.Sharing.Grant.Asked.IsZero()},
	}
}

func (st Store) path(name string) string { return filepath.Join(st.Dir, name) }

// read returns the parts that are whole, and what is wrong with the others.
// Unless it is thorough, it looks for a higher mark only if there is cause to.
func (st Store) read(thorough bool) (State, []error) {
	var (
		s    State
		errs []error
	)
	load := func(name string, v any) (found, whole bool) {
		err := ReadFile(st.path(name), v)
		if errors.Is(err, fs.ErrNotExist) {
			return false, true
		}
		if err != nil {
			errs = append(errs, err)
		}
		return true, err == nil
	}
	damaged := func(name, cause string) { errs = append(errs, &DamagedError{st.path(name), errors.New(cause)}) }

	// A file that is not synced may be torn by a power cut, and then counts as none.
	loadUnsynced := func(name string, v any) (whole bool) {
		err := ReadFile(st.path(name), v)
		if errors.As(err, new(*FormatError)) {
			errs = append(errs, err)
		}
		return err == nil
	}

	if st.Membership != "" {
		s.Sharing = st.sharing()
	}
	if !loadUnsynced(deliveryFile, &s.Deliveries) {
		s.Deliveries = Deliveries{}
	}
	if _, whole := load(ledgerFile, &s.Ledger); !whole {
		s.Ledger = Ledger{}
	}
	if _, whole := load(inboxFile, &s.Inbox); !whole {
		s.Inbox = Inbox{}
	}
	if !loadUnsynced(turnsFile, &s.Turns) {
		s.Turns = Turns{}
	}
	if _, whole := load(waitingFile, &requestList{&s.Requests}); !whole {
		s.Requests = nil
	}
	ticked, whole := load(tickFile, &s.Tick)
	if ticked && whole && (s.Tick.At.IsZero() || s.Tick.Generation == 0) {
		damaged(tickFile, "it has no time or no generation")
		whole = false
	}
	if !whole {
		s.Tick = Tick{}
	}
	switch found, whole := load(leaseFile, &s.Lease); {
	case !found && !ticked:
		errs = append(errs, ErrNotArmed)
	case !found:
		damaged(leaseFile, "it is missing")
	case !whole:
		s.Lease = Lease{}
	case s.Lease.Generation == 0 || s.Lease.Prompt == "" || s.Lease.Restarted.IsZero():
		damaged(leaseFile, "it has no generation, prompt or start")
	case thorough || s.Lease.Generation < s.Tick.Generation || st.mayBeCopied(s.Lease.Generation):
		if st.applyMark(&s); s.Lease.Generation < s.Tick.Generation {
			damaged(leaseFile, "it is older than the tick")
		}
	}
	if _, whole := load(keyFile, &key{&s.Secret}); whole && s.Secret == "" && s.Lease.Generation > 0 {
		damaged(keyFile, "the secret is missing")
	}
	return s, errs
}

// sharing reads what is known of a shared agent. What cannot be read grants nothing,
// and the watchdog writes it again.
func (st Store) sharing() Sharing {
	sh := Sharing{Shared: true}
	if ReadFile(st.path(grantFile), &sh.Grant) != nil {
		sh.Grant = Grant{}
	}
	if ReadFile(st.Membership, &sh.Membership) != nil {
		sh.Membership = Membership{}
	}
	return sh
}

// encode returns the content of each part's file, or nil where it has none.
func (s *State) encode() ([][]byte, error) {
	var files [][]byte
	for _, p := range s.parts() {
		if p.empty {
			files = append(files, nil)
			continue
		}
		data, err := encode(p.value)
		if err != nil {
			return nil, err
		}
		files = append(files, data)
	}
	return files, nil
}

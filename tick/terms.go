package tick

// Terms are the settings that a lease depends on.
type Terms struct {
	// Host names the program that the owner runs in. It is only compared.
	Host     string `json:"host"`
	OwnTimer bool   `json:"own_timer,omitempty"`
}

// Agree puts the lease on new terms, and drops what held only under the old.
// If it reports that the generation is void, the caller must [State.Arm].
func (s *State) Agree(terms Terms, now Instant) (void bool) {
	lease, ledger := &s.Lease, &s.Ledger
	old := lease.Terms
	if lease.Terms = terms; old == terms || old == (Terms{}) {
		return false
	}
	s.Restart(now)
	ledger.Slot, ledger.Timer = Instant{}, Timer{}
	if old.Host == terms.Host {
		return old.OwnTimer // a timer's text stays good for as long as its generation
	}
	lease.Owner, lease.Former, lease.Quit, lease.Notice = Owner{}, nil, false, ""
	ledger.Turn, ledger.Hold, ledger.Failure, ledger.Copies = Turn{}, Hold{}, Failure{}, nil
	return true
}

package tick

// Terms are the settings that a lease depends on.
type Terms struct {
	// Host names the program that the owner runs in. It is only compared.
	Host     string `json:"host"`
	OwnTimer bool   `json:"own_timer,omitempty"`
	// Headless is set if the conversation has no process between its turns.
	Headless bool `json:"headless,omitempty"`
	// Schedule identifies when beats are due. It is only compared.
	Schedule string `json:"schedule"`
}

// Agree puts the lease on new terms, and drops what held only under the old.
// If it reports that the generation is void, the caller must [State.Arm].
func (s *State) Agree(terms Terms, p Policy, now Instant) (void bool) {
	lease, ledger := &s.Lease, &s.Ledger
	old := lease.Terms
	if lease.Terms = terms; old == terms || old == (Terms{}) {
		return false
	}
	if terms.Headless && !old.Headless { // the conversation stays, and outlives its process from now on
		lease.Owner.PID, lease.Owner.Started, lease.Former, lease.Quit = 0, "", nil, false
	}
	if old.Host == terms.Host && old.OwnTimer == terms.OwnTimer {
		// Beats that the new schedule would have sent before now were never due.
		lease.Restarted = now
		if !ledger.Slot.IsZero() && p.Due(ledger.Slot, now).Before(now.Wall) {
			ledger.Slot = Instant{}
		}
		return terms.OwnTimer // a timer keeps the pace that it was set with
	}
	s.Restart(now)
	ledger.Slot, ledger.Timer = Instant{}, Timer{}
	if old.Host == terms.Host {
		return old.OwnTimer // a timer's text stays good for as long as its generation
	}
	lease.Owner, lease.Former, lease.Quit, lease.Notice = Owner{}, nil, false, ""
	ledger.Turn, ledger.Hold, ledger.Failure, ledger.Copies = Turn{}, Hold{}, Failure{}, nil
	s.Turns = Turns{}
	return true
}

// Retire marks the lease of an agent that is being removed. If an agent of this
// name comes back, its count restarts, so the time between is not silence.
func (s *State) Retire() { s.Lease.Terms.Schedule = "" }
